#include "engine/accelerate/duck_lab.h"

#include <duckdb/parser/keyword_helper.hpp>

#include "engine/accelerate/plan_rewriter.h"
#include "engine/catalog/lake_transaction.h"

namespace mirrorlake::engine {

DuckLab::DuckLab(ClientContext& context, RunQuery run)
    : context_(context),
      run_(std::move(run)),
      lifter_(context, Lifetime::kQuery),
      evaluator_(context, lifter_.expressions()),
      estimator_(context) {}

std::vector<advisor::QueryBlock> DuckLab::BlocksOf(const sql::Workload::Entry& statement) {
  try {
    const LoggedStatement logged(context_, statement);
    std::optional<LoggedStatement::Bound> bound = logged.Bind();
    if (!bound || !bound->only_reads) return {};
    auto& [binder, plan, only_reads] = plans_.emplace_back(*std::move(bound));
    std::vector<Prospect*> tried;
    for (Prospect& prospect : prospects_.emplace_back(FindProspects(context_, *plan))) {
      if (prospect.objection() == nullptr) tried.push_back(&prospect);
    }
    return SurveyPlan(*binder, plan, tried, lifter_);
  } catch (const std::exception& failure) {
    throw Error(ErrorKind::kInvalid, LoggedStatement::Explain(failure, statement));
  }
}

std::optional<advisor::Table> DuckLab::TableOf(const algebra::Source& source) {
  const ScanTarget* scan = SourceHandle::Of(source).target;
  if (scan == nullptr || !scan->entry || scan->reference.empty()) return std::nullopt;
  const TablePtr& table = scan->table;
  const catalog::ContentPtr& content = scan->entry->Cast<TableEntry>().found().content;
  // A reflection on a database needs a person to accept old data, and a sample would burden it.
  if (catalog::IsUnversioned(table->iceberg().data_version())) return std::nullopt;
  if (content->source.empty() && scan->reference != SessionState::Of(context_).reference) return std::nullopt;

  const auto rows = static_cast<double>(table->iceberg().rows());
  const auto distinct_values = [table](uint64_t key) {
    const auto statistics = table->Statistics(table->PositionOf(key));
    return statistics ? static_cast<double>(statistics->GetDistinctCount()) : 0.0;
  };
  // Of plain files, only the number of rows is estimated.
  const double bytes = table->source_rows() != nullptr
                           ? rows * static_cast<double>(table->fields().size() * sizeof(int32_t))
                           : static_cast<double>(table->iceberg().bytes());
  const string name = std::format("{}.{}.{}", SqlName(content->source.empty() ? kCatalogName : content->source),
                                  SqlName(content->schema), SqlName(content->name));
  return advisor::Table{content, name, rows, bytes, distinct_values};
}

std::optional<advisor::Exists> DuckLab::ExistsOf(const algebra::Source& source) {
  const SourceHandle& handle = SourceHandle::Of(source);
  const LogicalComparisonJoin* join = handle.join;
  // IN has one more condition than it has correlated columns.
  if (join == nullptr || join->type != LogicalOperatorType::LOGICAL_DELIM_JOIN || join->join_type != JoinType::MARK ||
      join->conditions.size() != join->duplicate_eliminated_columns.size())
    return std::nullopt;
  const algebra::Block& inner = lifter_.Lift(*handle.op);
  const Exprs& read = source.left_join_on->front()->args;
  advisor::Exists exists{.outer_columns = {read.begin() + std::ssize(join->conditions), read.end()}};
  std::vector<std::size_t> positions;
  const SourceHandle* outer = nullptr;
  for (const algebra::Source& each : inner.sources) {
    const SourceHandle& own = SourceHandle::Of(each);
    const std::optional<advisor::Table> table = TableOf(each);
    const bool is_outer = outer == nullptr && own.op->type == LogicalOperatorType::LOGICAL_DELIM_GET;
    if (inner.grouping || each.left_join_on || (!table && !is_outer)) return std::nullopt;
    positions.push_back(table ? exists.tables.size() : advisor::Exists::kOuter);
    if (table) exists.tables.push_back(*table);
    if (is_outer) outer = &own;
  }
  if (exists.tables.empty() || outer == nullptr) return std::nullopt;
  for (const Expr& predicate : inner.predicates) {
    exists.predicates.push_back(algebra::Substitute(predicate, [&](const Expr& part) -> Expr {
      if (part->op != Op::kColumn) return nullptr;
      algebra::ColumnRef column{positions[part->column.source], part->column.key};
      if (column.source == advisor::Exists::kOuter) column.key = outer->bindings.at(column.key).column_index;
      return algebra::Column(column, part->type, part->name);
    }));
  }
  return exists;
}

std::optional<algebra::Block> DuckLab::Bind(const string& from, const catalog::ReflectionDefinition& definition) {
  if (context_.interrupted) throw InterruptException();
  try {
    return anchors_.emplace_back(std::make_unique<Anchor>(context_, from, definition))->block();
  } catch (const Exception&) {
    return std::nullopt;
  }
}

std::vector<std::vector<uint32_t>> DuckLab::Run(const string& query) {
  if (context_.interrupted) throw InterruptException();
  const unique_ptr<QueryResult> result = run_(query);
  std::vector<std::vector<uint32_t>> columns(result->ColumnCount());
  for (DataChunk& chunk : result->Cast<MaterializedQueryResult>().Collection().Chunks()) {
    for (idx_t i = 0; i < columns.size(); ++i)
      columns[i].append_range(std::span(FlatVector::GetData<uint32_t>(chunk.data[i]), chunk.size()));
  }
  return columns;
}

string DuckLab::SqlName(const string& name) const { return KeywordHelper::WriteOptionallyQuoted(name); }

}  // namespace mirrorlake::engine

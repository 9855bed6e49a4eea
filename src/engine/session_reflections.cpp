// The part of `Session` that binds, builds and checks reflections.

#include <duckdb/parser/statement/logical_plan_statement.hpp>

#include "base/text.h"
#include "engine/accelerate/external_check.h"
#include "engine/accelerate/join_analysis.h"
#include "engine/accelerate/read_workload.h"
#include "engine/catalog/lake_transaction.h"
#include "engine/session_parts.h"

namespace mirrorlake::engine {
namespace {

/// Records what a materialization of the anchor is made from, with the counts of its joins.
template <class Parts>
catalog::Materialization Survey(Parts& parts, const Anchor& anchor, const catalog::Content& dataset,
                                const catalog::ReflectionDefinition& definition, catalog::Job& job) {
  const algebra::Block& block = anchor.block();
  catalog::Materialization record{
      .fingerprint = anchor.fingerprint(), .inputs = anchor.inputs(), .signature = SignatureOf(block)};
  const rewrite::Star star(block, record.signature.fact);
  for (const std::size_t source : star.order) {
    if (!star.IsMeasurable(block, source) || block.HasUnstableRows()) continue;
    unique_ptr<LogicalOperator> plan;
    parts.Inspect([&] {
      Anchor spare(parts.context, dataset, definition);
      plan = PlanJoinCount(spare, rewrite::Star(spare.block(), record.signature.fact), source);
    });
    parts.state->statement->may_use_reflections = false;
    try {
      const unique_ptr<QueryResult> result = parts.Run(make_uniq<LogicalPlanStatement>(std::move(plan)), job);
      ReadJoinCount(result->template Cast<MaterializedQueryResult>(),
                    record.joins.emplace_back(source, block.sources[source].name));
    } catch (const Error& error) {
      throw Error(error.kind(),
                  std::format("Cannot count the join with {}: {}", block.sources[source].name, error.what()));
    }
  }
  return record;
}

}  // namespace

Binding Session::Bind(const catalog::Content& dataset, const catalog::ReflectionDefinition& definition) {
  Binding binding;
  parts_->Inspect([&] {
    Anchor anchor(parts_->context, dataset, definition);
    if (const string& source = anchor.lifter().unidentified(); !source.empty()) {
      throw NotImplementedException("%s can have no reflections, as it uses %s", dataset.FullName(), source);
    }
    if (anchor.inputs().empty())
      throw NotImplementedException("%s can have no reflections, as it reads no table", dataset.FullName());
    binding.fingerprint = anchor.fingerprint();
    binding.inputs = anchor.inputs();
    binding.has_unstable_rows = anchor.block().HasUnstableRows();
    if (binding.has_unstable_rows || std::ranges::any_of(anchor.block().outputs, &algebra::Node::unstable)) {
      std::ranges::copy(anchor.lifter().expressions().unstable_functions(),
                        std::back_inserter(binding.unstable_functions));
    }
  });
  return binding;
}

catalog::Materialization Session::Materialize(const catalog::Content& dataset,
                                              const catalog::ReflectionDefinition& definition, StagedFiles& staged,
                                              catalog::Job& job, const RunOptions& options) {
  const Parts::Atomically at_one_moment(*parts_);
  std::optional<Anchor> anchor;
  parts_->Inspect([&] { anchor.emplace(parts_->context, dataset, definition); });
  catalog::Materialization record = WithOurErrors([&] { return Survey(*parts_, *anchor, dataset, definition, job); });

  MaterializationBuild build{dataset, definition, staged, record, anchor->keeps_order()};
  StatementState& statement = parts_->Begin();
  statement.build = &build;
  statement.may_use_reflections = options.may_use_reflections;
  if (options.study != nullptr) {
    statement.lesson_for = [&](const TablePtr& table) {
      ClientContext& context = parts_->context;
      return ReadWorkload(context, *options.study, table,
                          {std::make_unique<Anchor>(context, dataset, definition), record.joins});
    };
  }
  // The name is never used, as the catalog sees the build and writes that instead.
  const string unused_name = QualifiedName({.schema = catalog::kMainSchema, .name = NewUuid()});
  parts_->Run(std::format("CREATE TABLE {} AS {}", unused_name, DefinitionQuery(dataset, definition)), job);
  for (const auto& [id, use] : job.uses) {
    if (use.accelerated > 0) record.built_from.push_back(id);
  }
  return record;
}

bool Session::HasLostBits(const catalog::Materialization& materialization) {
  if (materialization.workload_file.empty()) return false;
  bool has_lost = true;
  try {
    parts_->Inspect([&] {
      const TablePtr table = parts_->lake.Table(materialization.metadata_file);
      const auto layout = TableLayout::Of(parts_->context, *table);
      has_lost = !layout || std::ranges::any_of(table->iceberg().DataFiles(), [&](const iceberg::DataFile* file) {
        return layout->LacksBits(parts_->context, *table, *file);
      });
    });
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): then it has lost more than that.
  }
  return has_lost;
}

catalog::Materialization Session::Verify(const catalog::Content& view, const catalog::ReflectionDefinition& definition,
                                         catalog::Job& job) {
  const Parts::Atomically at_one_moment(*parts_);
  std::optional<Anchor> anchor;
  catalog::ContentPtr target;
  TablePtr table;
  parts_->Inspect([&] {
    anchor.emplace(parts_->context, view, definition);
    LakeTransaction& transaction = LakeTransaction::Of(parts_->context);
    target = transaction.Find(definition.target_key);
    if (!target || target->kind != catalog::ContentKind::kTable)
      Fail(ErrorKind::kInvalid,
           "An external reflection needs a table to hold its rows, and there is none by that name");
    table = transaction.lake().Table(target->definition);
    CheckColumns(*anchor, view, *table, *target);
  });
  if (!definition.trusted) {
    parts_->Begin().may_use_reflections = false;
    const unique_ptr<QueryResult> result = parts_->Run(FirstDifferenceQuery(*anchor, view, *target), job);
    if (auto& rows = result->Cast<MaterializedQueryResult>(); rows.RowCount() > 0) {
      const auto shown = [&](idx_t side) {
        return rows.GetValue(side, 0).IsNull() ? "no more rows" : rows.GetValue(side, 0).ToString();
      };
      Fail(ErrorKind::kInvalid,
           "The rows of {} differ from those of {}: in sorted order, where the view has {} the table has {}",
           target->FullName(), view.FullName(), shown(0), shown(1));
    }
  }
  catalog::Materialization record = WithOurErrors([&] { return Survey(*parts_, *anchor, view, definition, job); });
  record.id = NewUuid();
  record.metadata_file = target->definition;
  record.rows = table->iceberg().rows();
  return record;
}

}  // namespace mirrorlake::engine

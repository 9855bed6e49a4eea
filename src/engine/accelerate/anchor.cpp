#include "engine/accelerate/anchor.h"

#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/planner.hpp>

#include "base/text.h"
#include "engine/catalog/lake_transaction.h"
#include "engine/expression/value_settings.h"

namespace mirrorlake::engine {
namespace {

unique_ptr<SQLStatement> Parse(const string& query) {
  Parser parser;
  parser.ParseQuery(query);
  return std::move(parser.statements.at(0));
}

string FingerprintOf(ClientContext& context, const algebra::Block& block, bool reads_time_zone, Digester digester) {
  digester.Add(block.Identity());
  for (const Expr& output : block.outputs) {
    digester.Add(output->digest);
    // Another version may lay its states out, or hash its values, in another way.
    if (output->name.starts_with(algebra::kStatePrefix)) digester.Add(std::string_view(DuckDB::LibraryVersion()));
  }
  AddValueSettings(ValueSettingsOf(context), reads_time_zone, digester);
  return digester.Finish().Hex();
}

/// The measure as an item of a select list.
string MeasureOf(catalog::MeasureKind kind, const string& column) {
  using enum catalog::MeasureKind;
  const string name = QuoteName(column);
  const string alias = QuoteName(Lowercase(NameOf(kind)) + " of " + column);
  switch (kind) {
    case kVariance: return std::format("{}var_pop({}) AS {}", algebra::kStatePrefix, name, alias);
    case kApproximateDistinct:
      return std::format("{}approx_count_distinct({}) AS {}", algebra::kStatePrefix, name, alias);
    case kExactDistinct: return std::format("array_agg(DISTINCT {0} ORDER BY {0}) AS {1}", name, alias);
    default: return std::format("{}({}) AS {}", NameOf(kind), name, alias);
  }
}

}  // namespace

string DefinitionQuery(const string& dataset, const catalog::ReflectionDefinition& definition) {
  const string from = "FROM " + dataset;
  if (definition.kind != catalog::ReflectionKind::kAggregation) {
    return std::format("SELECT {} {}", definition.display.empty() ? "*" : Join(definition.display, ", ", QuoteName),
                       from);
  }
  std::vector<string> columns;
  for (const catalog::Dimension& dimension : definition.dimensions) {
    const string name = QuoteName(dimension.column);
    columns.push_back(dimension.by_day ? std::format("CAST({0} AS DATE) AS {0}", name) : name);
  }
  columns.emplace_back("count(*) AS row_count");
  for (const catalog::Measure& measure : definition.measures) {
    for (const catalog::MeasureKind kind : measure.kinds) columns.push_back(MeasureOf(kind, measure.column));
  }
  return std::format("SELECT {} {} GROUP BY ALL", Join(columns, ", "), from);
}

Anchor::Anchor(ClientContext& context, const catalog::Content& dataset, const catalog::ReflectionDefinition& definition)
    : Anchor(context, QualifiedName(dataset), definition) {}

Anchor::Anchor(ClientContext& context, const string& dataset, const catalog::ReflectionDefinition& definition)
    : Anchor(context, Parse(DefinitionQuery(dataset, definition)),
             definition.kind == catalog::ReflectionKind::kRaw && definition.layout.KeepsRowOrder()) {}

Anchor::Anchor(ClientContext& context, unique_ptr<SQLStatement> query, bool is_stored_in_order)
    : lifter_(context, Lifetime::kAnchor), home_(SessionState::Of(context).reference) {
  const int64_t versions_named = CurrentStatement(context).versions_named;
  Planner planner(context);
  planner.CreatePlan(std::move(query));
  plan_ = std::move(planner.plan);
  binder_ = planner.binder;
  names_ = planner.names;
  InlineCtes(*binder_, plan_);
  block_ = lifter_.Lift(*plan_);
  keeps_order_ = is_stored_in_order && block_.sources.size() == 1 && !block_.grouping && !lifter_.dropped_order();
  is_transient_ = lifter_.expressions().reads_date() || CurrentStatement(context).versions_named != versions_named;

  const bool may_show_order = keeps_order_ || std::ranges::any_of(block_.sources, &algebra::Source::IsSubquery);
  Digester digester;
  ForEachScan(*plan_, [&](const ScanTarget& scan) {
    const iceberg::Table& table = scan.table->iceberg();
    const string key = scan.KeyFrom(home_);
    reads_two_versions_ |= inputs_.contains(key) && inputs_[key] != table.data_version();
    inputs_[key] = table.data_version();
    tables_[key] = &scan;
    // A compaction keeps the rows, but sorts them anew if the table has a layout.
    if (may_show_order && table.metadata().HasLayout()) digester.Add(table.metadata().Current().id);
  });
  fingerprint_ = FingerprintOf(context, block_, lifter_.expressions().reads_time_zone(), std::move(digester));
}

void Anchor::CheckUnchanged() const {
  for (const auto& [key, scan] : tables_) {
    if (const SourceRows* source_rows = scan->table->source_rows()) source_rows->CheckUnchanged(binder_->context);
  }
}

string Anchor::Shape() {
  if (reads_two_versions_) return {};
  PlanLifter lifter(binder_->context, Lifetime::kAnchor, RowIds::kMakeOpaque, Versions::kAreAlike);
  return FingerprintOf(binder_->context, lifter.Lift(*plan_), lifter_.expressions().reads_time_zone(), Digester());
}

}  // namespace mirrorlake::engine

#include "engine/plan/read_stand_ins.h"

#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>

#include "engine/scan/lake_scan.h"

namespace mirrorlake::engine {
namespace {

using Plan = unique_ptr<LogicalOperator>;

/// The scan itself may have the query's aliases for them.
vector<string> NamesOf(const LogicalGet& scan) {
  vector<string> names;
  for (const ColumnIndex& column : scan.GetColumnIds())
    names.push_back(column.IsVirtualColumn() ? scan.GetColumnName(column)
                                             : TargetOf(scan)->table->fields()[column.GetPrimaryIndex()].name);
  return names;
}

/// With the scan's columns, in its order. A scan of no columns still has one binding, which nothing reads.
Plan Fitted(Binder& binder, const LogicalGet& scan, SourceRows::Part part, idx_t table_index) {
  part.plan->ResolveOperatorTypes();
  const vector<ColumnBinding> bindings = part.plan->GetColumnBindings();
  case_insensitive_map_t<idx_t> positions;
  for (idx_t i = 0; i < part.names.size(); ++i) positions.emplace(part.names[i], i);
  vector<unique_ptr<Expression>> columns;
  for (const string& name : NamesOf(scan)) {
    const ColumnIndex& column = scan.GetColumnIds()[columns.size()];
    const auto found = positions.find(name);
    unique_ptr<Expression> value = make_uniq<BoundConstantExpression>(Value());
    if (found != positions.end())
      value =
          make_uniq<BoundColumnRefExpression>(found->first, part.plan->types[found->second], bindings[found->second]);
    columns.push_back(BoundCastExpression::AddCastToType(binder.context, std::move(value), scan.GetColumnType(column)));
  }
  if (columns.empty()) columns.push_back(make_uniq<BoundConstantExpression>(Value::BOOLEAN(true)));
  Plan projection = make_uniq<LogicalProjection>(table_index, std::move(columns));
  projection->children.push_back(std::move(part.plan));
  return projection;
}

}  // namespace

void ReadStandIns(Binder& binder, Plan& plan) {
  for (Plan& child : plan->children) ReadStandIns(binder, child);
  const ScanTarget* target = TargetOf(*plan);
  if (target == nullptr || target->table->source_rows() == nullptr) return;
  const auto& scan = plan->Cast<LogicalGet>();
  std::vector<SourceRows::Part> parts = target->table->source_rows()->Bind(binder, NamesOf(scan));
  const bool is_single = parts.size() == 1;
  vector<Plan> inputs;
  for (SourceRows::Part& part : parts)
    inputs.push_back(Fitted(binder, scan, std::move(part), is_single ? scan.table_index : binder.GenerateTableIndex()));
  const idx_t columns = inputs.at(0)->expressions.size();
  plan = is_single ? std::move(inputs[0])
                   : make_uniq<LogicalSetOperation>(scan.table_index, columns, std::move(inputs),
                                                    LogicalOperatorType::LOGICAL_UNION, /*setop_all=*/true);
}

}  // namespace mirrorlake::engine

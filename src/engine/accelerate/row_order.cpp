#include "engine/accelerate/row_order.h"

#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>

#include "engine/expression/lift_expression.h"

namespace mirrorlake::engine {
namespace {

using Kind = LogicalOperatorType;
using Need = RowOrder::Need;

Need NeedOfWindow(const unique_ptr<Expression>& expression) {
  const auto& window = expression->Cast<BoundWindowExpression>();
  if (!window.orders.empty()) return Need::kNone;
  if (!window.aggregate) return Need::kKept;
  if (DependsOnOrder(window.aggregate->name) && window.arg_orders.empty()) return Need::kFixed;
  const bool is_whole =
      window.start == WindowBoundary::UNBOUNDED_PRECEDING &&
      (window.end == WindowBoundary::CURRENT_ROW_RANGE || window.end == WindowBoundary::UNBOUNDED_FOLLOWING);
  return is_whole ? Need::kNone : Need::kKept;
}

RowOrder BelowAggregate(const LogicalAggregate& aggregate, RowOrder above) {
  const auto depends = [](const auto& each) { return DependsOnOrder(each->template Cast<BoundAggregateExpression>()); };
  if (std::ranges::any_of(aggregate.expressions, depends)) return {Need::kFixed};
  return {above.need == Need::kKept && !aggregate.groups.empty() ? Need::kKept : Need::kNone};
}

}  // namespace

RowOrder OrderBelow(const LogicalOperator& op, RowOrder above) {
  if (above.need == Need::kFixed) return above;
  switch (op.type) {
    case Kind::LOGICAL_PROJECTION: return above;
    case Kind::LOGICAL_ORDER_BY: return {Need::kNone};
    case Kind::LOGICAL_SAMPLE:
    case Kind::LOGICAL_POSITIONAL_JOIN: return {Need::kFixed};
    case Kind::LOGICAL_AGGREGATE_AND_GROUP_BY: return BelowAggregate(op.Cast<LogicalAggregate>(), above);
    case Kind::LOGICAL_LIMIT: {
      const auto& limit = op.Cast<LogicalLimit>();
      const bool is_plain =
          limit.limit_val.Type() == LimitNodeType::CONSTANT_VALUE && limit.offset_val.Type() == LimitNodeType::UNSET;
      return {Need::kKept, is_plain && above.need != Need::kKept ? limit.limit_val.GetConstantValue() : 0};
    }
    case Kind::LOGICAL_DISTINCT: {
      auto& distinct = const_cast<LogicalOperator&>(op).Cast<LogicalDistinct>();  // NOLINT(*-const-cast): only read.
      const bool picks_rows = distinct.distinct_type == DistinctType::DISTINCT_ON ||
                              distinct.distinct_targets.size() < distinct.GetColumnBindings().size();
      return {picks_rows && !distinct.order_by ? Need::kKept : above.need};
    }
    case Kind::LOGICAL_WINDOW:
      for (const auto& window : op.expressions) above.need = std::max(above.need, NeedOfWindow(window));
      return {above.need};
    default: return {above.need};
  }
}

LogicalOperator* ScalarSubqueryUnder(LogicalOperator& op) {
  // It is CASE WHEN count(*) > 1 THEN error(...) ELSE first(value) END, so the order of rows cannot matter.
  if (op.type != Kind::LOGICAL_PROJECTION || op.expressions.size() != 1) return nullptr;
  if (op.expressions[0]->GetExpressionClass() != ExpressionClass::BOUND_CASE) return nullptr;
  const Expression& then = *op.expressions[0]->Cast<BoundCaseExpression>().case_checks[0].then_expr;
  const bool is_check =
      then.IsVolatile() && then.ToString().find("More than one row returned by a subquery") != string::npos;
  return is_check && op.children[0]->type == Kind::LOGICAL_AGGREGATE_AND_GROUP_BY ? op.children[0].get() : nullptr;
}

}  // namespace mirrorlake::engine

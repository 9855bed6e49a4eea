#include "engine/accelerate/row_order.h"

#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>
#include <duckdb/planner/operator/logical_order.hpp>

#include "engine/plan/lift_plan.h"

namespace mirrorlake::engine {
namespace {

using Kind = LogicalOperatorType;
using Need = RowOrder::Need;

Need NeedOfWindow(const unique_ptr<Expression>& expression) {
  const auto& window = expression->Cast<BoundWindowExpression>();
  if (Sorts(window.orders)) return Need::kNone;
  if (!window.aggregate) return Need::kKept;
  if (DependsOnOrder(window.aggregate->name) && !Sorts(window.arg_orders)) return Need::kFixed;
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

bool IsOneRow(const algebra::Block& block) {
  return block.grouping && block.grouping->keys.empty() && block.grouping->sets.empty();
}

/// The most rows that a block can give. For groups it goes by sketches, with room for their error.
double MostRows(const algebra::Block& block) {
  constexpr double kUnknown = std::numeric_limits<double>::infinity();
  double rows = 1;
  for (const algebra::Source& source : block.sources) {
    const ScanTarget* target = SourceHandle::Of(source).target;
    const bool is_counted = target != nullptr && target->table->source_rows() == nullptr;
    rows *= is_counted ? static_cast<double>(std::max<int64_t>(target->table->iceberg().MostRows(), 1)) : kUnknown;
  }
  if (!block.grouping) return rows;
  double groups = 1;
  for (const Expr& key : algebra::Block{.outputs = block.grouping->keys}.Columns()) {
    const ScanTarget* target = SourceHandle::Of(block.sources[key->column.source]).target;
    const auto statistics =
        target != nullptr ? target->table->Statistics(target->table->PositionOf(key->column.key)) : nullptr;
    const idx_t distinct = statistics ? statistics->GetDistinctCount() : 0;
    groups *= distinct > 0 ? (2 * static_cast<double>(distinct)) + 2 : kUnknown;
  }
  return std::min(rows, groups) * static_cast<double>(std::max<std::size_t>(block.grouping->sets.size(), 1));
}

}  // namespace

RowOrder OrderBelow(const algebra::Block& block, RowOrder above) {
  if (block.grouping) return {above.need == Need::kKept && !IsOneRow(block) ? Need::kKept : Need::kNone};
  return {above.need, block.sources.size() == 1 && above.need == Need::kKept ? above.limit : 0};
}

bool WouldShow(const algebra::Block& query, const algebra::Block& replacement, RowOrder order) {
  if (order.need == Need::kNone || IsOneRow(query)) return false;
  const auto is_sorted = [](const algebra::Source& source) { return SourceHandle::Of(source).is_sorted; };
  if (!query.grouping && std::ranges::any_of(query.sources, is_sorted)) return true;
  return order.need == Need::kKept &&
         MostRows(replacement.sources[0].parts ? query : replacement) > static_cast<double>(order.limit);
}

RowOrder OrderBelow(const LogicalOperator& op, RowOrder above) {
  if (above.need == Need::kFixed) return above;
  switch (op.type) {
    case Kind::LOGICAL_PROJECTION: return {above.need, above.limit};
    case Kind::LOGICAL_ORDER_BY: {
      const Expression& key = *op.Cast<LogicalOrder>().orders[0].expression;
      if (above.limit == 0 || key.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) return {Need::kNone};
      return {Need::kNone, above.limit, key.Cast<BoundColumnRefExpression>().binding};
    }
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

}  // namespace mirrorlake::engine

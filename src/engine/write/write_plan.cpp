#include "engine/write/write_plan.h"

#include <duckdb/execution/operator/order/physical_order.hpp>
#include <duckdb/execution/operator/projection/physical_projection.hpp>

#include "engine/common/statement_state.h"
#include "engine/common/stored_types.h"
#include "engine/write/learn_layout.h"
#include "engine/write/partition_keys.h"
#include "engine/write/route_rows.h"

namespace mirrorlake::engine {
namespace {

using Expressions = vector<unique_ptr<Expression>>;

unique_ptr<Expression> ColumnOf(const PhysicalOperator& rows, idx_t column) {
  return make_uniq<BoundReferenceExpression>(rows.GetTypes()[column], column);
}

/// `function` sees each chunk just as it is, NULLs and all.
unique_ptr<Expression> Apply(const string& name, const LogicalType& result, scalar_function_t function,
                             unique_ptr<Expression> argument) {
  ScalarFunction scalar(name, {argument->return_type}, result, std::move(function));
  scalar.SetNullHandling(FunctionNullHandling::SPECIAL_HANDLING);
  scalar.SetStability(FunctionStability::VOLATILE);
  Expressions arguments;
  arguments.push_back(std::move(argument));
  return make_uniq<BoundFunctionExpression>(result, std::move(scalar), std::move(arguments), nullptr);
}

PhysicalOperator& Project(PhysicalPlanGenerator& planner, PhysicalOperator& rows, Expressions columns) {
  vector<LogicalType> types;
  for (const auto& column : columns) types.push_back(column->return_type);
  auto& projection = planner.Make<PhysicalProjection>(std::move(types), std::move(columns), rows.estimated_cardinality);
  projection.children.push_back(rows);
  return projection;
}

PhysicalOperator& CheckAndConvert(PhysicalPlanGenerator& planner, PhysicalOperator& rows, const WriteTarget& target) {
  const vector<LogicalType> stored_types = target.table->StoredTypes();
  Expressions columns;
  for (idx_t i = 0; i < stored_types.size(); ++i) {
    const iceberg::Field& field = target.table->fields()[i];
    const auto store = [name = target.name + "." + field.name, required = field.required](
                           DataChunk& input, ExpressionState& state, Vector& stored) {
      if (required && VectorOperations::HasNull(input.data[0], input.size())) {
        throw ConstraintException("NOT NULL constraint failed: %s", name);
      }
      StoreValues(state.GetContext(), input.data[0], stored, input.size(), name);
    };
    const bool is_ready = !field.required && rows.GetTypes()[i] == stored_types[i];
    columns.push_back(is_ready ? ColumnOf(rows, i) : Apply("store", stored_types[i], store, ColumnOf(rows, i)));
  }
  while (columns.size() < rows.GetTypes().size()) columns.push_back(ColumnOf(rows, columns.size()));
  return Project(planner, rows, std::move(columns));
}

/// Adds the partition keys, and sorts by them and then by the rows' routes or the table's sort order.
PhysicalOperator& Arrange(PhysicalPlanGenerator& planner, PhysicalOperator& rows, const TablePtr& table,
                          bool is_routed) {
  const iceberg::TableMetadata& metadata = table->iceberg().metadata();
  Expressions columns;
  for (idx_t i = 0; i < rows.GetTypes().size(); ++i) columns.push_back(ColumnOf(rows, i));
  vector<idx_t> keys;
  for (const iceberg::PartitionField& field : metadata.partitioning) {
    const auto compute = [table, field](DataChunk& input, ExpressionState&, Vector& result) {
      ComputePartitionKeys(table->iceberg().metadata(), field, input.data[0], input.size(), result);
    };
    keys.push_back(columns.size());
    columns.push_back(Apply(field.name, PartitionKeyType(metadata, field), compute,
                            ColumnOf(rows, metadata.schema.PositionOf(field.source))));
  }
  vector<idx_t> kept(columns.size());
  std::ranges::iota(kept, 0);
  if (is_routed) keys.insert(keys.end(), {table->fields().size() + kPlaceColumn, table->fields().size() + kRankColumn});
  for (const FieldId field : is_routed ? std::vector<FieldId>() : metadata.sort_order) {
    keys.push_back(metadata.schema.PositionOf(field));
    // DuckDB gives back a key as it normalized it, which turns -0.0 into 0.0. So it gets a copy to sort by.
    if (metadata.schema.Column(field).type.IsFloating()) {
      columns.push_back(ColumnOf(rows, std::exchange(keys.back(), columns.size())));
    }
  }
  PhysicalOperator& keyed = Project(planner, rows, std::move(columns));
  vector<BoundOrderByNode> order;
  for (const idx_t key : keys)
    order.emplace_back(OrderType::ASCENDING, OrderByNullType::NULLS_LAST, ColumnOf(keyed, key));
  vector<LogicalType> types = keyed.GetTypes();
  types.resize(kept.size());
  auto& sorted =
      planner.Make<PhysicalOrder>(std::move(types), std::move(order), std::move(kept), rows.estimated_cardinality);
  sorted.children.push_back(keyed);
  return sorted;
}

}  // namespace

PhysicalOperator& PlanWrite(ClientContext& context, PhysicalPlanGenerator& planner, PhysicalOperator& rows,
                            WriteTarget target) {
  target.layout = WriteLayout::For(context, *target.table, target.lesson.get());
  const bool is_routed = target.layout != nullptr;
  const auto& arrange_elsewhere = CurrentStatement(context).arrange_elsewhere;
  const bool is_arranged = target.lesson && arrange_elsewhere && arrange_elsewhere(target);
  const bool is_sorted = !is_arranged && (is_routed || !target.table->Layout().KeepsRowOrder());
  PhysicalOperator& held = target.lesson && !is_arranged ? PlanLearning(planner, rows, target) : rows;
  PhysicalOperator& routed = is_routed ? PlanRouting(planner, held, target.layout) : held;
  PhysicalOperator& stored = CheckAndConvert(planner, routed, target);
  PhysicalOperator& arranged = is_sorted ? Arrange(planner, stored, target.table, is_routed) : stored;
  const std::function<int64_t()> count = target.count;
  PhysicalOperator& sink = PlanSink(context, planner, arranged, std::move(target));
  if (!count) return sink;
  const auto recount = [count](DataChunk&, ExpressionState&, Vector& result) {
    result.Reference(Value::BIGINT(count()));
  };
  Expressions columns;
  columns.push_back(Apply("count", LogicalType::BIGINT, recount, ColumnOf(sink, 0)));
  return Project(planner, sink, std::move(columns));
}

}  // namespace mirrorlake::engine

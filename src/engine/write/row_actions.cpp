#include "engine/write/row_actions.h"

#include <duckdb/planner/operator/logical_delete.hpp>
#include <duckdb/planner/operator/logical_merge_into.hpp>
#include <duckdb/planner/operator/logical_update.hpp>

namespace mirrorlake::engine {
namespace {

using Expressions = vector<unique_ptr<Expression>>;

/// The table's entry has an UPDATE bind all of its columns.
Expressions UpdatedRow(const vector<PhysicalIndex>& columns, Expressions values, const Expressions& defaults) {
  Expressions row(defaults.size());
  for (idx_t i = 0; i < columns.size(); ++i) {
    const bool is_default = values[i]->GetExpressionType() == ExpressionType::VALUE_DEFAULT;
    row[columns[i].index] = is_default ? defaults[columns[i].index]->Copy() : std::move(values[i]);
  }
  return row;
}

Expressions InsertedRow(BoundMergeIntoAction& action, const Expressions& defaults) {
  if (action.column_index_map.empty()) return std::move(action.expressions);
  Expressions row;
  for (idx_t i = 0; i < defaults.size(); ++i) {
    const idx_t given = action.column_index_map[PhysicalIndex(i)];
    row.push_back(given == DConstants::INVALID_INDEX ? defaults[i]->Copy() : std::move(action.expressions[given]));
  }
  return row;
}

}  // namespace

RowActions ActionsOf(LogicalDelete& op) {
  RowActions plan{.row_id = op.expressions[0]->Cast<BoundReferenceExpression>().index};
  plan.actions.emplace_back();
  return plan;
}

RowActions ActionsOf(LogicalUpdate& op, idx_t input_columns) {
  RowActions plan{.row_id = input_columns - 1};
  plan.actions.push_back({.type = MergeActionType::MERGE_UPDATE,
                          .values = UpdatedRow(op.columns, std::move(op.expressions), op.bound_defaults)});
  return plan;
}

RowActions ActionsOf(LogicalMergeInto& op) {
  RowActions plan{.row_id = op.row_id_start, .source_marker = op.source_marker};
  for (auto& [when, actions] : op.actions) {
    for (unique_ptr<BoundMergeIntoAction>& bound : actions) {
      RowAction& action = plan.actions.emplace_back(when, bound->action_type, std::move(bound->condition));
      if (action.type == MergeActionType::MERGE_INSERT) {
        action.values = InsertedRow(*bound, op.bound_defaults);
      } else if (action.type == MergeActionType::MERGE_UPDATE) {
        action.values = UpdatedRow(bound->columns, std::move(bound->expressions), op.bound_defaults);
      } else {
        action.values = std::move(bound->expressions);
      }
    }
  }
  return plan;
}

}  // namespace mirrorlake::engine

#pragma once

#include <duckdb/common/enums/merge_action_type.hpp>

#include "engine/common/duck.h"

namespace duckdb {
class LogicalDelete;
class LogicalMergeInto;
class LogicalUpdate;
}  // namespace duckdb

namespace mirrorlake::engine {

/// One WHEN clause of a MERGE INTO.
struct RowAction {
  MergeActionCondition when = MergeActionCondition::WHEN_MATCHED;
  MergeActionType type = MergeActionType::MERGE_DELETE;
  unique_ptr<Expression> condition;
  /// For an INSERT or an UPDATE, the whole new row. For an ERROR, its message if it has one.
  vector<unique_ptr<Expression>> values;
};

/// What to do with each row that a statement's plan gives. UPDATE and DELETE are a MERGE INTO of one clause.
struct RowActions {
  std::vector<RowAction> actions;
  idx_t row_id = 0;            ///< The column that has the row's id in the table, or NULL if it matched none.
  optional_idx source_marker;  ///< The column, if any, that is NULL if the row matched none of the source.
  bool deletes_all = false;    ///< Then the plan need give no rows.
};

// These take the operators' expressions.
RowActions ActionsOf(LogicalDelete& op);
RowActions ActionsOf(LogicalUpdate& op, idx_t input_columns);
RowActions ActionsOf(LogicalMergeInto& op);

}  // namespace mirrorlake::engine

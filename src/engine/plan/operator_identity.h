#pragma once

#include "engine/expression/lift_expression.h"

/// The algebra cannot reason about windows, limits or set operations, but it can tell when two are the same.
namespace mirrorlake::engine {

/// Both are expressions only for the sake of their digests, their types and whether they are stable.
struct OperatorIdentity {
  Expr rows;      ///< All that decides which rows come out, given those that go in.
  Exprs columns;  ///< One for each column binding.
};

bool HasIdentity(const LogicalOperator& op);
/// Whether the order of its inputs does not matter.
bool IsSymmetric(const LogicalOperator& op);

/// If `op` is the check that DuckDB puts on top of a scalar subquery, the operator whose one input is the subquery.
LogicalOperator* ScalarSubqueryUnder(const LogicalOperator& op);

/// `scope` has the columns of the operator's inputs. `conditions` are those of a join.
OperatorIdentity Identify(LogicalOperator& op, Exprs conditions, Scope scope, ExpressionLifter& lifter);

/// Columns that are told apart by position alone.
Exprs ColumnsByPosition(LogicalOperator& op);

}  // namespace mirrorlake::engine

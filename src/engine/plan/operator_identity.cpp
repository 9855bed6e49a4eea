#include "engine/plan/operator_identity.h"

#include <duckdb/planner/logical_operator_visitor.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>
#include <duckdb/planner/operator/logical_order.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>

#include "base/text.h"
#include "engine/common/serial.h"

namespace mirrorlake::engine {
namespace {

using Kind = LogicalOperatorType;

bool IsSetOperation(const LogicalOperator& op) {
  return op.type == Kind::LOGICAL_UNION || op.type == Kind::LOGICAL_EXCEPT || op.type == Kind::LOGICAL_INTERSECT;
}

/// A join whose conditions the algebra can read, in any order.
bool IsPlainJoin(const LogicalOperator& op) {
  return op.type == Kind::LOGICAL_COMPARISON_JOIN || op.type == Kind::LOGICAL_ANY_JOIN;
}

bool IsSpecialJoin(const LogicalOperator& op) {
  return op.type == Kind::LOGICAL_DELIM_JOIN || op.type == Kind::LOGICAL_ASOF_JOIN;
}

/// A table function whose rows follow from its constant arguments.
bool IsGenerator(const LogicalOperator& op) {
  if (op.type != Kind::LOGICAL_GET || !op.children.empty()) return false;
  const auto& get = op.Cast<LogicalGet>();
  // A series of zoned times depends on the time zone.
  return (get.function.name == "range" || get.function.name == "generate_series" || get.function.name == "unnest") &&
         get.returned_types[0].id() != LogicalTypeId::TIMESTAMP_TZ && !get.parameters.empty();
}

string OptionsOf(const vector<BoundOrderByNode>& orders) {
  return Join(orders, ",", &BoundOrderByNode::GetOrderModifier);
}

string OptionsOf(const BoundLimitNode& limit) {
  if (limit.Type() == LimitNodeType::CONSTANT_VALUE) return std::format(" {} rows", limit.GetConstantValue());
  if (limit.Type() == LimitNodeType::CONSTANT_PERCENTAGE) return std::format(" {}%", limit.GetConstantPercentage());
  return " " + EnumUtil::ToString(limit.Type());
}

/// What an operator is set to do, beside its expressions.
string OptionsOf(LogicalOperator& op) {
  if (IsPlainJoin(op)) return "JOIN " + EnumUtil::ToString(op.Cast<LogicalJoin>().join_type);
  string options = LogicalOperatorToString(op.type);
  if (IsSpecialJoin(op)) {
    const auto& join = op.Cast<LogicalComparisonJoin>();
    options += EnumUtil::ToString(join.join_type);
    for (const JoinCondition& condition : join.conditions) options += ExpressionTypeToString(condition.comparison);
  } else if (IsSetOperation(op) && op.Cast<LogicalSetOperation>().setop_all) {
    options += " ALL";
  } else if (IsGenerator(op)) {
    const auto& get = op.Cast<LogicalGet>();
    options += get.function.name + Join(get.parameters, ",", ToSerial<Value>);
    for (const ColumnIndex& column : get.GetColumnIds()) options += std::format(" #{}", column.GetPrimaryIndex());
  } else if (op.type == Kind::LOGICAL_ORDER_BY) {
    options += OptionsOf(op.Cast<LogicalOrder>().orders);
  } else if (op.type == Kind::LOGICAL_DISTINCT && op.Cast<LogicalDistinct>().order_by) {
    options += OptionsOf(op.Cast<LogicalDistinct>().order_by->orders);
  } else if (op.type == Kind::LOGICAL_LIMIT) {
    options += OptionsOf(op.Cast<LogicalLimit>().limit_val) + OptionsOf(op.Cast<LogicalLimit>().offset_val);
  } else if (op.type == Kind::LOGICAL_EXPRESSION_GET) {
    options += std::to_string(op.GetColumnBindings().size());
  }
  return options;
}

/// The expressions that decide an operator's rows or make its columns.
Exprs PartsOf(LogicalOperator& op, Exprs conditions, const Scope& scope, ExpressionLifter& lifter) {
  if (IsPlainJoin(op)) return {algebra::Predicate(Op::kAnd, std::move(conditions))};
  Exprs parts;
  LogicalOperator* check = ScalarSubqueryUnder(op);
  if (check == nullptr && !IsSetOperation(op)) {
    LogicalOperatorVisitor::EnumerateExpressions(
        op, [&](unique_ptr<Expression>* each) { parts.push_back(lifter.Lift(**each, scope)); });
    return parts;
  }
  for (const auto& input : (check != nullptr ? *check : op).children) {
    for (const ColumnBinding& binding : input->GetColumnBindings()) parts.push_back(scope.at(binding));
  }
  return parts;
}

}  // namespace

bool HasIdentity(const LogicalOperator& op) {
  static const std::set<Kind> kKinds = {
      Kind::LOGICAL_ORDER_BY,  Kind::LOGICAL_LIMIT,      Kind::LOGICAL_WINDOW,
      Kind::LOGICAL_UNNEST,    Kind::LOGICAL_DUMMY_SCAN, Kind::LOGICAL_EXPRESSION_GET,
      Kind::LOGICAL_DELIM_GET, Kind::LOGICAL_DISTINCT,   Kind::LOGICAL_MATERIALIZED_CTE};
  return kKinds.contains(op.type) || IsSetOperation(op) || IsPlainJoin(op) || IsSpecialJoin(op) || IsGenerator(op) ||
         ScalarSubqueryUnder(op) != nullptr;
}

bool IsSymmetric(const LogicalOperator& op) {
  return IsPlainJoin(op) && op.Cast<LogicalJoin>().join_type == JoinType::OUTER;
}

LogicalOperator* ScalarSubqueryUnder(const LogicalOperator& op) {
  // It is CASE WHEN count(*) > 1 THEN error(...) ELSE first(value) END, which is neither unstable nor ordered.
  if (op.type != Kind::LOGICAL_PROJECTION || op.expressions.size() != 1) return nullptr;
  if (op.expressions[0]->GetExpressionClass() != ExpressionClass::BOUND_CASE) return nullptr;
  const Expression& then = *op.expressions[0]->Cast<BoundCaseExpression>().case_checks[0].then_expr;
  const bool is_check =
      then.IsVolatile() && then.ToString().find("More than one row returned by a subquery") != string::npos;
  return is_check && op.children[0]->type == Kind::LOGICAL_AGGREGATE_AND_GROUP_BY ? op.children[0].get() : nullptr;
}

Exprs ColumnsByPosition(LogicalOperator& op) {
  if (op.types.empty()) op.ResolveOperatorTypes();
  Exprs columns;
  for (const LogicalType& type : op.types)
    columns.push_back(algebra::Call(std::format("column{}", columns.size() + 1), {}, ToAlgebra(type)));
  return columns;
}

OperatorIdentity Identify(LogicalOperator& op, Exprs conditions, Scope scope, ExpressionLifter& lifter) {
  Exprs parts = PartsOf(op, std::move(conditions), scope, lifter);
  const vector<ColumnBinding> bindings = op.GetColumnBindings();
  if (op.type == Kind::LOGICAL_WINDOW) {
    // Each window function makes one column, and none of them changes the rows.
    for (idx_t i = 0; i < parts.size(); ++i) scope[bindings[bindings.size() - parts.size() + i]] = parts[i];
    parts.clear();
  }
  OperatorIdentity identity{.rows = algebra::Call(OptionsOf(op), std::move(parts))};
  Exprs own;
  for (idx_t i = 0, made = 0; i < bindings.size(); ++i) {
    const auto input = scope.find(bindings[i]);
    if (input != scope.end()) {
      identity.columns.push_back(input->second);
      continue;
    }
    // Numbered among the operator's own, as the inputs' columns vary with what a query reads.
    if (own.empty()) own = ColumnsByPosition(op);
    identity.columns.push_back(algebra::Call(std::format("column{}", ++made), {}, own.at(i)->type));
  }
  return identity;
}

}  // namespace mirrorlake::engine

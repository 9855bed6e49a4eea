#include "engine/plan/operator_identity.h"

#include <duckdb/planner/logical_operator_visitor.hpp>
#include <duckdb/planner/operator/logical_join.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>
#include <duckdb/planner/operator/logical_order.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>

namespace mirrorlake::engine {
namespace {

using Kind = LogicalOperatorType;

bool IsSetOperation(const LogicalOperator& op) {
  return op.type == Kind::LOGICAL_UNION || op.type == Kind::LOGICAL_EXCEPT || op.type == Kind::LOGICAL_INTERSECT;
}

bool IsJoin(const LogicalOperator& op) {
  return op.type == Kind::LOGICAL_COMPARISON_JOIN || op.type == Kind::LOGICAL_ANY_JOIN;
}

/// What an operator is set to do, beside its expressions.
string OptionsOf(const LogicalOperator& op) {
  string options = LogicalOperatorToString(op.type);
  if (IsJoin(op)) options += EnumUtil::ToString(op.Cast<LogicalJoin>().join_type);
  if (IsSetOperation(op) && op.Cast<LogicalSetOperation>().setop_all) options += " ALL";
  if (op.type == Kind::LOGICAL_ORDER_BY) {
    for (const BoundOrderByNode& order : op.Cast<LogicalOrder>().orders) options += " " + order.GetOrderModifier();
  }
  if (op.type == Kind::LOGICAL_LIMIT) {
    for (const BoundLimitNode* node : {&op.Cast<LogicalLimit>().limit_val, &op.Cast<LogicalLimit>().offset_val}) {
      options += " " + EnumUtil::ToString(node->Type());
      if (node->Type() == LimitNodeType::CONSTANT_VALUE) options += std::to_string(node->GetConstantValue());
      if (node->Type() == LimitNodeType::CONSTANT_PERCENTAGE)
        options += std::format("{}", node->GetConstantPercentage());
    }
  }
  return options;
}

}  // namespace

bool HasIdentity(const LogicalOperator& op) {
  return IsSetOperation(op) || IsJoin(op) || op.type == Kind::LOGICAL_ORDER_BY || op.type == Kind::LOGICAL_LIMIT ||
         op.type == Kind::LOGICAL_WINDOW || op.type == Kind::LOGICAL_UNNEST || op.type == Kind::LOGICAL_DUMMY_SCAN ||
         op.type == Kind::LOGICAL_EXPRESSION_GET;
}

Exprs ColumnsByPosition(LogicalOperator& op) {
  if (op.types.empty()) op.ResolveOperatorTypes();
  Exprs columns;
  for (const LogicalType& type : op.types)
    columns.push_back(algebra::Call(std::format("column{}", columns.size() + 1), {}, ToAlgebra(type)));
  return columns;
}

OperatorIdentity Identify(LogicalOperator& op, Exprs conditions, Scope scope, ExpressionLifter& lifter) {
  Exprs parts = std::move(conditions);
  if (IsSetOperation(op)) {
    for (const auto& input : op.children) {
      for (const ColumnBinding& binding : input->GetColumnBindings()) parts.push_back(scope.at(binding));
    }
  } else if (!IsJoin(op)) {
    LogicalOperatorVisitor::EnumerateExpressions(
        op, [&](unique_ptr<Expression>* each) { parts.push_back(lifter.Lift(**each, scope)); });
  }
  const vector<ColumnBinding> bindings = op.GetColumnBindings();
  if (op.type == Kind::LOGICAL_WINDOW) {
    // Each window function makes one column, and none of them changes the rows.
    for (idx_t i = 0; i < parts.size(); ++i) scope[bindings[bindings.size() - parts.size() + i]] = parts[i];
    parts.clear();
  }
  // The same VALUES in rows of another length are other rows.
  const string width = op.type == Kind::LOGICAL_EXPRESSION_GET ? std::to_string(bindings.size()) : "";
  OperatorIdentity identity{.rows = algebra::Call(OptionsOf(op) + width, std::move(parts))};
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

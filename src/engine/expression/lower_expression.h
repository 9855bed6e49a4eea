#pragma once

#include <functional>

#include "engine/expression/lift_expression.h"

namespace mirrorlake::engine {

/// Gives the column reference for a part that comes from an input operator, and null for any other part.
using InputResolver = std::function<unique_ptr<Expression>(const Expr&)>;

/// DuckDB's bound expression for one of the algebra's.
unique_ptr<Expression> LowerExpression(ClientContext& context, const Expr& expr, const InputResolver& resolve);

class DuckEvaluator final : public algebra::Evaluator {
 public:
  DuckEvaluator(ClientContext& context, ExpressionLifter& lifter) : context_(context), lifter_(lifter) {}

  Expr Fold(const Expr& expr) override;
  algebra::TypePtr SumType(const algebra::TypePtr& type) override;
  algebra::TypePtr TextType() override { return ToAlgebra(LogicalType::VARCHAR); }
  bool IsGregorian() override { return SettingOf(context_, "Calendar").ToString() == "gregorian"; }

 private:
  ClientContext& context_;
  ExpressionLifter& lifter_;
};

}  // namespace mirrorlake::engine

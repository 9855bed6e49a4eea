#include "engine/expression/lower_expression.h"

#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <duckdb/common/types/decimal.hpp>
#include <duckdb/function/aggregate/distributive_functions.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "engine/common/scalars.h"
#include "engine/expression/finish_average.h"

namespace mirrorlake::engine {
namespace {

using Expressions = vector<unique_ptr<Expression>>;

const Expression& OriginalOf(const Expr& expr) { return *static_cast<const Expression*>(expr->handle); }

Value ValueOf(const Expr& constant) {
  if (constant->handle != nullptr) return *static_cast<const Value*>(constant->handle);
  const LogicalType type = ToDuck(*constant->type);
  if (!constant->value) return Value(type);
  std::optional<Value> value = FromScalar(type, *constant->value);
  if (!value) throw OutOfRangeException("a bound is no %s", type.ToString());
  return *std::move(value);
}

unique_ptr<Expression> MakeOperator(ExpressionType type, const LogicalType& result, Expressions args) {
  auto made = make_uniq<BoundOperatorExpression>(type, result);
  made->children = std::move(args);
  return made;
}

unique_ptr<Expression> LowerPredicate(Op op, Expressions args) {
  using enum ExpressionType;
  static const std::map<Op, ExpressionType> kTypes = {{Op::kAnd, CONJUNCTION_AND},
                                                      {Op::kOr, CONJUNCTION_OR},
                                                      {Op::kNot, OPERATOR_NOT},
                                                      {Op::kIsNull, OPERATOR_IS_NULL},
                                                      {Op::kIsNotNull, OPERATOR_IS_NOT_NULL},
                                                      {Op::kIn, COMPARE_IN},
                                                      {Op::kEqual, COMPARE_EQUAL},
                                                      {Op::kNotEqual, COMPARE_NOTEQUAL},
                                                      {Op::kLess, COMPARE_LESSTHAN},
                                                      {Op::kLessOrEqual, COMPARE_LESSTHANOREQUALTO},
                                                      {Op::kDistinct, COMPARE_DISTINCT_FROM},
                                                      {Op::kNotDistinct, COMPARE_NOT_DISTINCT_FROM}};
  const ExpressionType type = kTypes.at(op);
  if (op == Op::kAnd || op == Op::kOr) {
    auto conjunction = make_uniq<BoundConjunctionExpression>(type);
    conjunction->children = std::move(args);
    return conjunction;
  }
  if (op < Op::kEqual) return MakeOperator(type, LogicalType::BOOLEAN, std::move(args));
  if (args[0]->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) {
    return make_uniq<BoundComparisonExpression>(type, std::move(args[0]), std::move(args[1]));
  }
  // Some of DuckDB's rules look for the constant on the right alone.
  return make_uniq<BoundComparisonExpression>(FlipComparisonExpression(type), std::move(args[1]), std::move(args[0]));
}

unique_ptr<Expression> LowerCase(ClientContext& context, const Expr& expr, Expressions args) {
  const LogicalType type = ToDuck(*expr->type);
  auto made = make_uniq<BoundCaseExpression>(type);
  for (idx_t i = 0; i + 1 < args.size(); i += 2) {
    made->case_checks.push_back(
        {std::move(args[i]), BoundCastExpression::AddCastToType(context, std::move(args[i + 1]), type)});
  }
  made->else_expr = BoundCastExpression::AddCastToType(context, std::move(args.back()), type);
  return made;
}

unique_ptr<Expression> LowerCall(ClientContext& context, const Expr& expr, Expressions args) {
  if (expr->name == "coalesce")
    return MakeOperator(ExpressionType::OPERATOR_COALESCE, ToDuck(*expr->type), std::move(args));
  if (expr->handle != nullptr) {
    unique_ptr<Expression> copy = OriginalOf(expr).Copy();
    auto arg = args.begin();
    ExpressionIterator::EnumerateChildren(*copy, [&](unique_ptr<Expression>& child) {
      (*arg)->SetAlias(child->GetAlias());
      child = std::move(*arg++);
    });
    return copy;
  }
  if (expr->name == algebra::kFinishAverage) {
    return make_uniq<BoundFunctionExpression>(LogicalType::DOUBLE, FinishAverage(), std::move(args), nullptr);
  }
  ErrorData error;
  unique_ptr<Expression> call =
      FunctionBinder(context).BindScalarFunction(DEFAULT_SCHEMA, expr->name, std::move(args), error);
  if (!call) error.Throw();
  return call;
}

unique_ptr<Expression> LowerAggregate(ClientContext& context, const Expr& expr, Expressions args) {
  unique_ptr<Expression> filter = algebra::Same(expr->args[0], algebra::True()) ? nullptr : std::move(args[0]);
  args.erase(args.begin());
  if (expr->handle != nullptr) {
    auto copy = unique_ptr_cast<Expression, BoundAggregateExpression>(OriginalOf(expr).Copy());
    copy->filter = nullptr;
    auto arg = args.begin();
    ExpressionIterator::EnumerateChildren(*copy, [&](unique_ptr<Expression>& child) { child = std::move(*arg++); });
    copy->filter = std::move(filter);
    return copy;
  }
  if (args.empty())
    return FunctionBinder(context).BindAggregateFunction(CountStarFun::GetFunction(), {}, std::move(filter));
  auto& functions = Catalog::GetSystemCatalog(context)
                        .GetEntry<AggregateFunctionCatalogEntry>(context, DEFAULT_SCHEMA, expr->name)
                        .functions;
  // Those that we make up have one argument. An exact overload saves the search through all casts.
  const auto exact = std::ranges::find_if(functions.functions, [&](const AggregateFunction& each) {
    return each.arguments.size() == 1 && each.arguments[0].id() == args[0]->return_type.id();
  });
  AggregateFunction function =
      exact != functions.functions.end() ? *exact : functions.GetFunctionByArguments(context, {args[0]->return_type});
  return FunctionBinder(context).BindAggregateFunction(std::move(function), std::move(args), std::move(filter));
}

}  // namespace

unique_ptr<Expression> LowerExpression(ClientContext& context, const Expr& expr, const InputResolver& resolve) {
  if (expr->op == Op::kConstant) return make_uniq<BoundConstantExpression>(ValueOf(expr));
  if (unique_ptr<Expression> input = resolve(expr)) return input;
  Expressions args;
  for (const Expr& arg : expr->args) args.push_back(LowerExpression(context, arg, resolve));
  switch (expr->op) {
    case Op::kCall: return LowerCall(context, expr, std::move(args));
    case Op::kCast:
      return BoundCastExpression::AddCastToType(context, std::move(args[0]), ToDuck(*expr->type),
                                                expr->name == "TRY_CAST");
    case Op::kCase: return LowerCase(context, expr, std::move(args));
    case Op::kAggregate: return LowerAggregate(context, expr, std::move(args));
    default: return LowerPredicate(expr->op, std::move(args));
  }
}

Expr DuckEvaluator::Fold(const Expr& expr) {
  const unique_ptr<Expression> bound = LowerExpression(context_, expr, [](const Expr&) { return nullptr; });
  Value value;
  return ExpressionExecutor::TryEvaluateScalar(context_, *bound, value) ? lifter_.Constant(std::move(value)) : nullptr;
}

algebra::TypePtr DuckEvaluator::SumType(const algebra::TypePtr& type) {
  const LogicalType summed = ToDuck(*type);
  if (summed.IsFloating()) return ToAlgebra(LogicalType::DOUBLE);
  return ToAlgebra(summed.id() == LogicalTypeId::DECIMAL
                       ? LogicalType::DECIMAL(Decimal::MAX_WIDTH_DECIMAL, DecimalType::GetScale(summed))
                       : LogicalType::HUGEINT);
}

}  // namespace mirrorlake::engine

#include "engine/expression/lift_expression.h"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/function/lambda_functions.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "engine/common/scalars.h"
#include "engine/common/serial.h"

namespace mirrorlake::engine {
namespace {

using algebra::Predicate;

bool IsZoned(const LogicalType& type) {
  return TypeVisitor::Contains(type, LogicalTypeId::TIMESTAMP_TZ) ||
         TypeVisitor::Contains(type, LogicalTypeId::TIME_TZ);
}

const Expression* LambdaOf(const BoundFunctionExpression& call) {
  return call.function.HasBindLambdaCallback() && call.bind_info
             ? call.bind_info->Cast<ListLambdaBindData>().lambda_expr.get()
             : nullptr;
}

/// All that an expression is made of but its children, such as a window's frame or a function's bound state.
string StateOf(const Expression& expression) {
  const unique_ptr<Expression> shell = expression.Copy();
  ExpressionIterator::EnumerateChildren(*shell, [](unique_ptr<Expression>& child) {
    child = make_uniq<BoundConstantExpression>(Value(child->return_type));
  });
  shell->ClearAlias();
  shell->SetQueryLocation(optional_idx());
  return ToSerial(*shell);
}

}  // namespace

bool DependsOnOrder(const string& aggregate) {
  static const std::set<string> kOrderFree = {"approx_count_distinct",
                                              "avg",
                                              "bit_and",
                                              "bit_or",
                                              "bit_xor",
                                              "bool_and",
                                              "bool_or",
                                              "corr",
                                              "count",
                                              "count_if",
                                              "count_star",
                                              "countif",
                                              "covar_pop",
                                              "covar_samp",
                                              "entropy",
                                              "favg",
                                              "fsum",
                                              "histogram",
                                              "kahan_sum",
                                              "kurtosis",
                                              "kurtosis_pop",
                                              "mad",
                                              "max",
                                              "mean",
                                              "median",
                                              "min",
                                              "product",
                                              "quantile",
                                              "quantile_cont",
                                              "quantile_disc",
                                              "sem",
                                              "skewness",
                                              "stddev",
                                              "stddev_pop",
                                              "stddev_samp",
                                              "sum",
                                              "sumkahan",
                                              "var_pop",
                                              "var_samp",
                                              "variance"};
  return !kOrderFree.contains(aggregate) && !aggregate.starts_with("regr_") &&
         !aggregate.starts_with(algebra::kStatePrefix);
}

bool Sorts(const vector<BoundOrderByNode>& keys) {
  return !std::ranges::all_of(keys, [](const BoundOrderByNode& key) { return key.expression->IsFoldable(); });
}

bool DependsOnOrder(const BoundAggregateExpression& aggregate) {
  return (!aggregate.order_bys || !Sorts(aggregate.order_bys->orders)) && DependsOnOrder(aggregate.function.name);
}

Expr Comparison(ExpressionType comparison, const Expr& left, const Expr& right) {
  switch (comparison) {
    case ExpressionType::COMPARE_EQUAL: return Predicate(Op::kEqual, {left, right});
    case ExpressionType::COMPARE_NOTEQUAL: return Predicate(Op::kNotEqual, {left, right});
    case ExpressionType::COMPARE_LESSTHAN: return Predicate(Op::kLess, {left, right});
    case ExpressionType::COMPARE_LESSTHANOREQUALTO: return Predicate(Op::kLessOrEqual, {left, right});
    case ExpressionType::COMPARE_GREATERTHAN: return Predicate(Op::kLess, {right, left});
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return Predicate(Op::kLessOrEqual, {right, left});
    case ExpressionType::COMPARE_DISTINCT_FROM: return Predicate(Op::kDistinct, {left, right});
    case ExpressionType::COMPARE_NOT_DISTINCT_FROM: return Predicate(Op::kNotDistinct, {left, right});
    default: throw NotImplementedException("the comparison %s", ExpressionTypeToString(comparison));
  }
}

Expr ExpressionLifter::Constant(Value value) {
  const Value& kept = constants_.emplace_back(std::move(value));
  algebra::Node node{
      .type = ToAlgebra(kept.type()), .handle = &kept, .value = ToScalar(kept), .is_null = kept.IsNull()};
  if (!node.value && !node.is_null) node.detail = ToSerial(kept);
  if (!node.is_null && kept.type().id() == LogicalTypeId::INTERVAL)
    node.value = Int128{IntervalValue::Get(kept).micros};
  node.name = node.is_null || kept.type().IsNumeric() ? kept.ToString() : "'" + kept.ToString() + "'";
  return algebra::Make(std::move(node));
}

bool ExpressionLifter::IsUnstable(const BoundFunctionExpression& call) {
  const string& name = call.function.name;
  if (name == "current_date" || name == "today") {
    reads_date_ = true;
    return false;
  }
  // The named ones claim to be consistent, but read the clock or the plan.
  const bool reads_clock = name.starts_with("current_localtime") || (name == "age" && call.children.size() == 1);
  const bool is_per_query = reads_clock || call.function.GetStability() == FunctionStability::CONSISTENT_WITHIN_QUERY;
  const bool is_unstable = call.function.GetStability() == FunctionStability::VOLATILE || name == "alias" ||
                           name == "vector_type" || (is_per_query && lifetime_ == Lifetime::kAnchor);
  if (is_unstable) unstable_functions_.insert(name);
  const Expression* lambda = LambdaOf(call);
  return is_unstable || (lambda != nullptr && HasUnstableCall(*lambda));
}

bool ExpressionLifter::HasUnstableCall(const Expression& expression) {
  bool found = expression.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION &&
               IsUnstable(expression.Cast<BoundFunctionExpression>());
  ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) { found |= HasUnstableCall(child); });
  return found;
}

Exprs ExpressionLifter::LiftChildren(const Expression& expression, const Scope& scope) {
  Exprs children;
  ExpressionIterator::EnumerateChildren(expression,
                                        [&](const Expression& child) { children.push_back(Lift(child, scope)); });
  return children;
}

Expr ExpressionLifter::Make(const Expression& expression, algebra::Node node) {
  node.type = ToAlgebra(expression.return_type);
  node.handle = &expression;
  if (lifetime_ == Lifetime::kAnchor && node.op != Op::kAggregate) {
    reads_time_zone_ |= IsZoned(expression.return_type) ||
                        std::ranges::any_of(node.args, [](const Expr& arg) { return IsZoned(ToDuck(*arg->type)); });
  }
  return algebra::Make(std::move(node));
}

Expr ExpressionLifter::LiftCall(const BoundFunctionExpression& call, const Scope& scope) {
  algebra::Node node{
      .op = Op::kCall, .args = LiftChildren(call, scope), .name = call.function.name, .unstable = IsUnstable(call)};
  node.strict = call.function.GetNullHandling() == FunctionNullHandling::DEFAULT_NULL_HANDLING &&
                !call.return_type.IsNested() &&
                std::ranges::none_of(call.children, [](const auto& child) { return child->return_type.IsNested(); });
  if (const Expression* lambda = LambdaOf(call)) {
    node.detail = Lift(*lambda, scope)->digest.Hex();
  } else if (call.bind_info && call.function.HasSerializationCallbacks() && !call.is_operator) {
    node.detail = StateOf(call);
  }
  // Other functions that take names show them in their result's type.
  for (idx_t i = 1; node.name == "struct_update" && i < call.children.size(); ++i)
    node.detail += Digest::Of(call.children[i]->GetAlias()).Hex();
  return Make(call, std::move(node));
}

Expr ExpressionLifter::LiftAggregate(const BoundAggregateExpression& aggregate, const Scope& scope) {
  const string& name = aggregate.function.name;
  algebra::Node node{.op = Op::kAggregate,
                     .args = {aggregate.filter ? Lift(*aggregate.filter, scope) : algebra::True()},
                     .name = name == "mean" ? "avg" : name,
                     .distinct = aggregate.IsDistinct(),
                     .unstable = DependsOnOrder(aggregate)};
  if (node.unstable) unstable_functions_.insert(name);
  for (const auto& child : aggregate.children) node.args.push_back(Lift(*child, scope));
  const bool counts_constant =
      name == "count" && !node.distinct && node.args.back()->op == Op::kConstant && !node.args.back()->is_null;
  if (name == "count_star" || counts_constant)
    return algebra::Aggregate("count", {}, node.args[0], algebra::BigintType());
  if (aggregate.order_bys) {
    for (const BoundOrderByNode& order : aggregate.order_bys->orders)
      node.args.push_back(Lift(*order.expression, scope));
  }
  if (!node.unstable &&
      (aggregate.order_bys || (aggregate.bind_info && aggregate.function.HasSerializationCallbacks())))
    node.detail = StateOf(aggregate);
  return Make(aggregate, std::move(node));
}

Expr ExpressionLifter::LiftOperator(const Expression& expression, const Scope& scope) {
  Exprs args = LiftChildren(expression, scope);
  switch (expression.GetExpressionType()) {
    case ExpressionType::CONJUNCTION_AND: return Predicate(Op::kAnd, std::move(args));
    case ExpressionType::CONJUNCTION_OR: return Predicate(Op::kOr, std::move(args));
    case ExpressionType::OPERATOR_NOT: return algebra::Not(args[0]);
    case ExpressionType::OPERATOR_IS_NULL: return Predicate(Op::kIsNull, std::move(args));
    case ExpressionType::OPERATOR_IS_NOT_NULL: return Predicate(Op::kIsNotNull, std::move(args));
    case ExpressionType::COMPARE_IN: return Predicate(Op::kIn, std::move(args));
    case ExpressionType::COMPARE_NOT_IN: return algebra::Not(Predicate(Op::kIn, std::move(args)));
    default: break;
  }
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_COMPARISON)
    return Comparison(expression.GetExpressionType(), args[0], args[1]);
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_BETWEEN) {
    const auto& between = expression.Cast<BoundBetweenExpression>();
    return Predicate(Op::kAnd, {Comparison(between.LowerComparisonType(), args[0], args[1]),
                                Comparison(between.UpperComparisonType(), args[0], args[2])});
  }
  // TRY must not come to catch the errors of a subquery's own expressions.
  bool hides_errors = false;
  if (expression.GetExpressionType() == ExpressionType::OPERATOR_TRY) {
    ExpressionIterator::VisitExpression<BoundColumnRefExpression>(
        expression,
        [&](const BoundColumnRefExpression& column) { hides_errors |= scope.at(column.binding)->op != Op::kColumn; });
    if (hides_errors) unstable_functions_.insert("try");
  }
  const bool is_plain = expression.GetExpressionClass() == ExpressionClass::BOUND_OPERATOR;
  return Make(expression, {.op = Op::kCall,
                           .args = std::move(args),
                           .name = expression.GetExpressionType() == ExpressionType::OPERATOR_COALESCE
                                       ? "coalesce"
                                       : ExpressionTypeToString(expression.GetExpressionType()),
                           .detail = is_plain ? "" : StateOf(expression),
                           .unstable = hides_errors});
}

Expr ExpressionLifter::Lift(const Expression& expression, const Scope& scope) {
  const ExpressionClass kind = expression.GetExpressionClass();
  if (kind == ExpressionClass::BOUND_COLUMN_REF) return scope.at(expression.Cast<BoundColumnRefExpression>().binding);
  if (kind == ExpressionClass::BOUND_CONSTANT) return Constant(expression.Cast<BoundConstantExpression>().value);
  if (Value value; expression.IsFoldable() && !HasUnstableCall(expression) &&
                   ExpressionExecutor::TryEvaluateScalar(context_, expression, value)) {
    return Constant(std::move(value));
  }
  switch (kind) {
    case ExpressionClass::BOUND_FUNCTION: return LiftCall(expression.Cast<BoundFunctionExpression>(), scope);
    case ExpressionClass::BOUND_AGGREGATE: return LiftAggregate(expression.Cast<BoundAggregateExpression>(), scope);
    case ExpressionClass::BOUND_PARAMETER:
      return Make(expression, {.op = Op::kCall,
                               .name = algebra::kParameter,
                               .detail = expression.Cast<BoundParameterExpression>().identifier,
                               .unstable = lifetime_ == Lifetime::kAnchor});
    case ExpressionClass::BOUND_CASE:
      return Make(expression, {.op = Op::kCase, .args = LiftChildren(expression, scope)});
    case ExpressionClass::BOUND_CAST: {
      const auto& cast = expression.Cast<BoundCastExpression>();
      // JSON's null and some nested values cast to NULL, but nothing casts NULL to a value.
      return Make(cast, {.op = Op::kCast,
                         .args = LiftChildren(cast, scope),
                         .name = cast.try_cast ? "TRY_CAST" : "CAST",
                         .strict = !cast.try_cast && !cast.return_type.IsNested()});
    }
    default: return LiftOperator(expression, scope);
  }
}

}  // namespace mirrorlake::engine

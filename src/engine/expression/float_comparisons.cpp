#include "engine/expression/float_comparisons.h"

#include <duckdb/common/vector_operations/binary_executor.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include <cmath>

namespace mirrorlake::engine {
namespace {

// In bits, as `&&` and `||` would put branches into the loops.
constexpr auto kBit = [](bool truth) { return static_cast<unsigned>(truth); };
constexpr auto kAtLeast = [](auto a, auto b) { return (kBit(a >= b) | kBit(std::isnan(a))) != 0; };
constexpr auto kEqual = [](auto a, auto b) {
  return (kBit(a == b) | (kBit(std::isnan(a)) & kBit(std::isnan(b)))) != 0;
};
constexpr auto kAtMost = [](auto a, auto b) { return kAtLeast(b, a); };

template <class T, auto kTest, bool kWanted>
void Compare(DataChunk& sides, ExpressionState& /*state*/, Vector& result) {
  BinaryExecutor::Execute<T, T, bool>(sides.data[0], sides.data[1], result, sides.size(),
                                      [](T a, T b) { return kTest(a, b) == kWanted; });
}

template <class T>
scalar_function_t KernelFor(ExpressionType comparison) {
  switch (comparison) {
    case ExpressionType::COMPARE_EQUAL: return Compare<T, kEqual, true>;
    case ExpressionType::COMPARE_NOTEQUAL: return Compare<T, kEqual, false>;
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return Compare<T, kAtLeast, true>;
    case ExpressionType::COMPARE_LESSTHAN: return Compare<T, kAtLeast, false>;
    case ExpressionType::COMPARE_LESSTHANOREQUALTO: return Compare<T, kAtMost, true>;
    case ExpressionType::COMPARE_GREATERTHAN: return Compare<T, kAtMost, false>;
    default: return nullptr;
  }
}

void Replace(unique_ptr<Expression>& expression) {
  ExpressionIterator::EnumerateChildren(*expression, Replace);
  if (expression->GetExpressionClass() != ExpressionClass::BOUND_COMPARISON) return;
  auto& comparison = expression->Cast<BoundComparisonExpression>();
  const LogicalType& type = comparison.left->return_type;
  if (!type.IsFloating()) return;
  const ExpressionType kind = comparison.GetExpressionType();
  const scalar_function_t kernel = type.id() == LogicalTypeId::FLOAT ? KernelFor<float>(kind) : KernelFor<double>(kind);
  if (!kernel) return;
  ScalarFunction function(ExpressionTypeToOperator(kind), {type, type}, LogicalType::BOOLEAN, kernel);
  vector<unique_ptr<Expression>> sides;
  sides.push_back(std::move(comparison.left));
  sides.push_back(std::move(comparison.right));
  auto call = make_uniq<BoundFunctionExpression>(LogicalType::BOOLEAN, std::move(function), std::move(sides), nullptr,
                                                 /*is_operator=*/true);
  call->SetAlias(comparison.GetAlias());
  expression = std::move(call);
}

void ReplaceInPlan(OptimizerExtensionInput& input, unique_ptr<LogicalOperator>& plan) {
  using enum LogicalOperatorType;
  if (plan->type == LOGICAL_FILTER || plan->type == LOGICAL_PROJECTION || plan->type == LOGICAL_AGGREGATE_AND_GROUP_BY)
    std::ranges::for_each(plan->expressions, Replace);
  for (unique_ptr<LogicalOperator>& child : plan->children) ReplaceInPlan(input, child);
}

}  // namespace

void RegisterFloatComparisons(DBConfig& config) {
  OptimizerExtension pass;
  pass.optimize_function = ReplaceInPlan;
  OptimizerExtension::Register(config, std::move(pass));
}

}  // namespace mirrorlake::engine

#include "engine/optimizer_repairs.h"

#include <duckdb/common/enums/date_part_specifier.hpp>
#include <duckdb/optimizer/column_lifetime_analyzer.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/optimizer/rule/comparison_simplification.hpp>
#include <duckdb/optimizer/rule/date_trunc_simplification.hpp>

namespace mirrorlake::engine {
namespace {

bool IsTryCast(const Expression& expression) {
  return expression.GetExpressionClass() == ExpressionClass::BOUND_CAST &&
         expression.Cast<BoundCastExpression>().try_cast;
}

/// The rule that turns `date_trunc(part, column) < constant` and its kin into ranges, without its faults.
class DateTruncRule final : public DateTruncSimplificationRule {
 public:
  using DateTruncSimplificationRule::DateTruncSimplificationRule;

  unique_ptr<Expression> Apply(LogicalOperator& op, vector<reference<Expression>>& bindings, bool& changes_made,
                               bool is_root) override {
    const auto& arguments = bindings[1].get().Cast<BoundFunctionExpression>().children;
    // Its ranges for hours and less are wrong for dates, and for zoned times where clocks go back.
    if (arguments[1]->return_type.id() != LogicalTypeId::TIMESTAMP && IsWithinDay(*arguments[0])) return nullptr;
    unique_ptr<Expression> column = arguments[1]->Copy();
    const ExpressionType comparison = bindings[0].get().GetExpressionType();
    unique_ptr<Expression> result = DateTruncSimplificationRule::Apply(op, bindings, changes_made, is_root);
    // No truncated value equals a constant that is not truncated, but a NULL must still give NULL.
    const bool passes_null =
        comparison == ExpressionType::COMPARE_EQUAL || comparison == ExpressionType::COMPARE_NOTEQUAL;
    if (!result || !passes_null || result->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) return result;
    return ExpressionRewriter::ConstantOrNull(std::move(column), result->Cast<BoundConstantExpression>().value);
  }

 private:
  static bool IsWithinDay(const Expression& part) {
    using enum DatePartSpecifier;
    DatePartSpecifier named = INVALID;
    TryGetDatePartSpecifier(part.Cast<BoundConstantExpression>().value.ToString(), named);
    return named == HOUR || named == MINUTE || named == SECOND || named == EPOCH || named == MILLISECONDS ||
           named == MICROSECONDS;
  }
};

/// The rule that moves a cast over to the constant of a comparison, but not a TRY_CAST, whose NULLs it would lose.
class ComparisonRule final : public ComparisonSimplificationRule {
 public:
  using ComparisonSimplificationRule::ComparisonSimplificationRule;

  unique_ptr<Expression> Apply(LogicalOperator& op, vector<reference<Expression>>& bindings, bool& changes_made,
                               bool is_root) override {
    const auto& comparison = bindings[0].get().Cast<BoundComparisonExpression>();
    if (IsTryCast(*comparison.left) || IsTryCast(*comparison.right)) return nullptr;
    return ComparisonSimplificationRule::Apply(op, bindings, changes_made, is_root);
  }
};

void RepairRules(OptimizerExtensionInput& input, unique_ptr<LogicalOperator>& /*plan*/) {
  ExpressionRewriter& rewriter = input.optimizer.rewriter;
  for (unique_ptr<Rule>& rule : rewriter.rules) {
    const Rule& original = *rule;
    if (typeid(original) == typeid(DateTruncSimplificationRule))
      rule = make_uniq<DateTruncRule>(rewriter);
    else if (typeid(original) == typeid(ComparisonSimplificationRule))
      rule = make_uniq<ComparisonRule>(rewriter);
  }
}

}  // namespace

void RepairOptimizer(DBConfig& config) {
  // It takes some plans that differ for the same, and so gives wrong rows.
  config.options.disabled_optimizers.insert(OptimizerType::COMMON_SUBPLAN);

  // This one drops columns by position, and runs both before and after passes that move them. Once, last, is enough.
  config.options.disabled_optimizers.insert(OptimizerType::COLUMN_LIFETIME);
  OptimizerExtension pass;
  pass.pre_optimize_function = RepairRules;
  pass.optimize_function = [](OptimizerExtensionInput& input, unique_ptr<LogicalOperator>& plan) {
    ColumnLifetimeAnalyzer(input.optimizer, *plan, /*is_root=*/true).VisitOperator(*plan);
  };
  OptimizerExtension::Register(config, std::move(pass));
}

}  // namespace mirrorlake::engine

#include "engine/optimizer_repairs.h"

#include <duckdb/common/enums/date_part_specifier.hpp>
#include <duckdb/optimizer/column_lifetime_analyzer.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/optimizer/rule/comparison_simplification.hpp>
#include <duckdb/optimizer/rule/date_trunc_simplification.hpp>
#include <duckdb/optimizer/rule/move_constants.hpp>

namespace mirrorlake::engine {
namespace {

using Test = bool (*)(const Expression&);

/// Whether either side of the comparison that a rule has matched passes the test.
bool HasSide(const vector<reference<Expression>>& bindings, Test test) {
  const auto& comparison = bindings[0].get().Cast<BoundComparisonExpression>();
  return test(*comparison.left) || test(*comparison.right);
}

bool IsTryCast(const Expression& side) {
  return side.GetExpressionClass() == ExpressionClass::BOUND_CAST && side.Cast<BoundCastExpression>().try_cast;
}

bool IsLargeUnsigned(const Expression& side) {
  return side.return_type.id() == LogicalTypeId::UBIGINT || side.return_type.id() == LogicalTypeId::UHUGEINT;
}

bool IsInfinite(const Expression& side) {
  return side.GetExpressionClass() == ExpressionClass::BOUND_CONSTANT &&
         side.Cast<BoundConstantExpression>().value.ToString().ends_with("infinity");
}

/// A rule for comparisons that leaves alone those with a side that it gets wrong.
template <class Original, Test kIsMishandled>
class Guarded final : public Original {
 public:
  using Original::Original;

  unique_ptr<Expression> Apply(LogicalOperator& op, vector<reference<Expression>>& bindings, bool& changes_made,
                               bool is_root) override {
    return HasSide(bindings, kIsMishandled) ? nullptr : Original::Apply(op, bindings, changes_made, is_root);
  }
};

/// The rule that turns `date_trunc(part, column) < constant` and its kin into ranges, without its faults.
class DateTruncRule final : public DateTruncSimplificationRule {
 public:
  using DateTruncSimplificationRule::DateTruncSimplificationRule;

  unique_ptr<Expression> Apply(LogicalOperator& op, vector<reference<Expression>>& bindings, bool& changes_made,
                               bool is_root) override {
    const auto& arguments = bindings[1].get().Cast<BoundFunctionExpression>().children;
    if (HasSide(bindings, IsInfinite)) return nullptr;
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

template <class Original, class Repaired>
void Replace(ExpressionRewriter& rewriter) {
  for (unique_ptr<Rule>& rule : rewriter.rules) {
    if (const Rule& each = *rule; typeid(each) == typeid(Original)) rule = make_uniq<Repaired>(rewriter);
  }
}

void RepairRules(OptimizerExtensionInput& input, unique_ptr<LogicalOperator>& /*plan*/) {
  ExpressionRewriter& rewriter = input.optimizer.rewriter;
  Replace<DateTruncSimplificationRule, DateTruncRule>(rewriter);
  // It moves a cast over to the constant, and so loses the NULLs of a TRY_CAST.
  Replace<ComparisonSimplificationRule, Guarded<ComparisonSimplificationRule, IsTryCast>>(rewriter);
  // It fails an internal check for constants of 2^63 and more.
  Replace<MoveConstantsRule, Guarded<MoveConstantsRule, IsLargeUnsigned>>(rewriter);
}

}  // namespace

void DisableFaultyPasses(DBConfig& config) {
  // It takes some plans that differ for the same, and so gives wrong rows.
  config.options.disabled_optimizers.insert(OptimizerType::COMMON_SUBPLAN);
  // This one drops columns by position, and runs both before and after passes that move them. Once, last, is enough.
  config.options.disabled_optimizers.insert(OptimizerType::COLUMN_LIFETIME);
}

void RepairOptimizer(DBConfig& config) {
  DisableFaultyPasses(config);
  OptimizerExtension pass;
  pass.pre_optimize_function = RepairRules;
  pass.optimize_function = [](OptimizerExtensionInput& input, unique_ptr<LogicalOperator>& plan) {
    ColumnLifetimeAnalyzer(input.optimizer, *plan, /*is_root=*/true).VisitOperator(*plan);
  };
  OptimizerExtension::Register(config, std::move(pass));
}

}  // namespace mirrorlake::engine

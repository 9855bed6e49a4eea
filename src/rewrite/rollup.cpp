#include "rewrite/rollup.h"

#include <algorithm>

#include "algebra/compose.h"

namespace mirrorlake::rewrite {
namespace {

/// Addition, subtraction or multiplication that does not round.
bool IsExactArithmetic(const Expr& expr) {
  const auto is_exact = [](const Expr& part) { return part->type->kind == TypeKind::kExact; };
  return expr->op == Op::kCall && (expr->name == "+" || expr->name == "-" || expr->name == "*") && is_exact(expr) &&
         std::ranges::all_of(expr->args, is_exact);
}

Expr ZeroIfNull(const Expr& subject, const Expr& count) {
  return IfElse(Predicate(Op::kIsNotNull, {subject}), Cast(count, BigintType()), Number(0));
}

}  // namespace

Expr Rollup::Stored(std::string_view function, const Expr& value, const Expr& filter) const {
  const auto same = [&](const Expr& left, const Expr& right) {
    if (!left || !right) return left == right;
    return Same(dimensions_.facts().Canonical(left), dimensions_.facts().Canonical(right));
  };
  for (const auto& [measure, column] : measures_) {
    if (measure->name != function || !IsPlain(measure)) continue;
    if (same(ValueOf(measure), value) && same(measure->args[0], filter)) return column;
  }
  return nullptr;
}

Expr Rollup::Partial(const std::string& function, const Expr& value) {
  if (Expr column = Stored(function, value, True()); column || !value) return column;
  if (Expr partial = PartialOfDimension(function, value)) return partial;
  if (value->op == Op::kCase) return PartialOfCase(function, value);
  if (function == "count" && IsNeverNull(value) && RowCount()) return RowCount();
  if (!IsIdempotent(function) && IsExactArithmetic(value)) return PartialOfArithmetic(function, value);
  if (IsHarmlessCast(function, value)) {
    Expr partial = Partial(function, value->args[0]);
    if (!partial || function == "count") return partial;
    return Cast(partial, function == "sum" ? evaluator_.SumType(value->type) : value->type);
  }
  return nullptr;
}

bool Rollup::IsNeverNull(const Expr& value) const {
  if (value->op == Op::kConstant) return !value->is_null;
  if (!dimensions_.facts().ValuesOf(value).has_null()) return true;
  if (value->op == Op::kColumn) return is_never_null_(value);
  return (IsExactArithmetic(value) || IsHarmlessCast("count", value)) &&
         std::ranges::all_of(value->args, [&](const Expr& arg) { return IsNeverNull(arg); });
}

/// A row counts only if neither operand is NULL, so two measures add up only if neither ever is.
Expr Rollup::PartialOfArithmetic(const std::string& function, const Expr& value) {
  const TypePtr type = evaluator_.SumType(value->type);
  const auto apply = [&](Exprs operands) {
    return std::ranges::count(operands, nullptr) > 0 ? nullptr : Cast(Call(value->name, std::move(operands)), type);
  };
  const Exprs& args = value->args;
  if (args.size() == 1) return function == "count" ? Partial(function, args[0]) : apply({Partial(function, args[0])});
  for (std::size_t side = 0; side < 2; ++side) {
    const Expr fixed = dimensions_.Translate(args[side]);
    const Expr& varying = args[1 - side];
    if (!fixed) continue;
    const Expr count = Partial("count", varying);
    if (function == "count") return count ? ZeroIfNull(fixed, count) : nullptr;
    Exprs operands(2, Partial("sum", varying));
    if (value->name == "*") {
      operands[side] = fixed;
    } else {
      operands[side] = count ? Call("*", {Cast(fixed, evaluator_.SumType(args[side]->type)), count}) : nullptr;
    }
    return apply(std::move(operands));
  }
  if (function == "count" || value->name == "*" || !IsNeverNull(value)) return nullptr;
  return apply({Partial("sum", args[0]), Partial("sum", args[1])});
}

Expr Rollup::PartialOfDimension(const std::string& function, const Expr& value) {
  if (may_be_empty_ && function != "count") return nullptr;
  Expr dimension = dimensions_.Translate(value, function == "sum" ? Use::kWhole : Use::kCompared);
  if (!dimension || IsIdempotent(function)) return dimension;
  const Expr rows = RowCount();
  if (!rows) return nullptr;
  if (function == "count") return ZeroIfNull(dimension, rows);
  // A product that wide could overflow where a running sum does not.
  constexpr int kWidestWeighted = 26;
  if (!IsNumber(value) || (value->op != Op::kConstant && value->type->digits + value->type->scale > kWidestWeighted))
    return nullptr;
  const TypePtr type = evaluator_.SumType(value->type);
  return Cast(Call("*", {Cast(dimension, type), rows}), type);
}

/// All the rows of a group take the same branch, if the conditions read only dimensions.
Expr Rollup::PartialOfCase(const std::string& function, const Expr& value) {
  Exprs args = value->args;
  for (std::size_t i = 0; i < args.size(); ++i) {
    const bool is_condition = i % 2 == 0 && i + 1 < args.size();
    args[i] = is_condition ? dimensions_.Translate(args[i]) : Partial(function, args[i]);
    if (!args[i]) return nullptr;
  }
  return Make({.op = Op::kCase, .type = args.back()->type, .args = args});
}

std::optional<Rollup::Partials> Rollup::PartialsOf(const std::string& function, const Expr& aggregate) {
  if (Expr column = Stored(function, ValueOf(aggregate), aggregate->args[0])) return Partials{column, True()};
  Partials partials{Partial(function, ValueOf(aggregate)), dimensions_.Translate(aggregate->args[0])};
  return partials.values && partials.filter ? std::optional(partials) : std::nullopt;
}

Expr Rollup::Total(const std::string& function, const Expr& aggregate) {
  const std::optional<Partials> partials = PartialsOf(function, aggregate);
  if (!partials) return nullptr;
  const Expr& values = partials->values;
  const Expr total = Aggregate("sum", {IsHarmlessCast("sum", values) ? values->args[0] : values}, partials->filter);
  if (function == "sum") return Cast(total, values->type);
  return ZeroIfNone(total);
}

Expr Rollup::MergeStates(const Expr& aggregate) {
  const Expr states = Stored(StateFor(aggregate), ValueOf(aggregate), True());
  const Expr filter = states ? dimensions_.Translate(aggregate->args[0]) : nullptr;
  return filter ? Aggregate(kMergePrefix + aggregate->name, {states}, filter, aggregate->type) : nullptr;
}

/// COUNT(DISTINCT x) from each group's list of its distinct values.
Expr Rollup::MergeDistinctValues(const Expr& aggregate) {
  if (aggregate->name != "count" || !ValueOf(aggregate)->type->equal_means_same) return nullptr;
  for (const auto& [measure, lists] : measures_) {
    if (measure->name != "array_agg" || !Same(measure->args[0], True()) || !Same(ValueOf(measure), ValueOf(aggregate)))
      continue;
    const Expr filter = dimensions_.Translate(aggregate->args[0]);
    return filter ? ZeroIfNone(Call("list_unique", {Call("flatten", {Aggregate("list", {lists}, filter)})})) : nullptr;
  }
  return nullptr;
}

Expr Rollup::OverGroups(const Expr& aggregate) {
  const std::string& function = aggregate->name;
  if (IsAverage(aggregate)) return Average(aggregate, Total("sum", aggregate), Total("count", aggregate));
  if (IsPlain(aggregate) && (function == "sum" || function == "count")) return Total(function, aggregate);
  if (IsIdempotent(function) && aggregate->args.size() == 2) {
    const std::optional<Partials> partials = PartialsOf(function, aggregate);
    return partials ? WithArgs(aggregate, {partials->filter, partials->values}) : nullptr;
  }
  if (Expr merged = MergeStates(aggregate)) return merged;
  if (!aggregate->distinct && function != "approx_count_distinct") return nullptr;
  Exprs args = aggregate->args;
  const Use use = function == "count" ? Use::kCompared : Use::kWhole;
  return !may_be_empty_ && dimensions_.TranslateAll(args, use) ? WithArgs(aggregate, std::move(args))
                                                               : MergeDistinctValues(aggregate);
}

Expr Rollup::OfOneGroup(const Expr& aggregate) {
  const Facts& facts = dimensions_.facts();
  for (const auto& [measure, column] : measures_) {
    if (Same(facts.Canonical(measure), facts.Canonical(aggregate))) return column;
  }
  if (!IsAverage(aggregate) || !Same(aggregate->args[0], True())) return nullptr;
  return Average(aggregate, Partial("sum", ValueOf(aggregate)), Partial("count", ValueOf(aggregate)));
}

}  // namespace mirrorlake::rewrite

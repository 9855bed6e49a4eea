#include "rewrite/rollup.h"

#include <set>

namespace mirrorlake::rewrite {
namespace {

/// Aggregates to which a repeated value adds nothing, so that they also combine their own results.
bool IsIdempotent(const std::string& function) {
  static const std::set<std::string> kFunctions = {"min", "max", "bool_and", "bool_or", "bit_and", "bit_or"};
  return kFunctions.contains(function);
}

bool IsNumber(const Expr& expr) {
  return expr->type && (expr->type->kind == TypeKind::kExact || expr->type->kind == TypeKind::kFloat);
}

/// Whether a cast can be moved out of `function`, as it changes neither a value nor whether it is NULL.
bool IsHarmlessCast(const std::string& function, const Expr& expr) {
  if (expr->op != Op::kCast || !expr->strict || !IsNumber(expr) || !IsNumber(expr->args[0])) return false;
  const Type& from = *expr->args[0]->type;
  const Type& to = *expr->type;
  if (to.kind == TypeKind::kFloat) return function == "count" && to.bytes == sizeof(double);
  return from.kind == TypeKind::kExact && to.scale >= from.scale && to.bytes > from.bytes;
}

/// Null for COUNT(*).
Expr ValueOf(const Expr& aggregate) { return aggregate->args.size() > 1 ? aggregate->args[1] : nullptr; }

bool IsPlain(const Expr& aggregate) { return !aggregate->distinct && aggregate->args.size() <= 2; }

Expr Average(const Expr& aggregate, const Expr& sum, const Expr& count) {
  if (!sum || !count) return nullptr;
  return Call(kFinishAverage, {sum, count, Null(ValueOf(aggregate)->type)}, aggregate->type);
}

bool IsAverage(const Expr& aggregate) {
  return aggregate->name == "avg" && IsPlain(aggregate) && IsNumber(ValueOf(aggregate));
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
  if (IsHarmlessCast(function, value)) {
    const Expr partial = Partial(function, value->args[0]);
    if (!partial || function == "count") return partial;
    return Cast(partial, function == "sum" ? evaluator_.SumType(value->type) : value->type);
  }
  return function == "count" && !dimensions_.facts().ValuesOf(value).has_null() ? RowCount() : nullptr;
}

Expr Rollup::PartialOfDimension(const std::string& function, const Expr& value) {
  Expr dimension = dimensions_.Translate(value, function == "sum" ? Use::kWhole : Use::kCompared);
  if (!dimension || IsIdempotent(function)) return dimension;
  const Expr rows = RowCount();
  if (!rows) return nullptr;
  if (function == "count") {
    const Exprs branches = {Predicate(Op::kIsNotNull, {dimension}), rows, Constant(BigintType(), Int128{0})};
    return Make({.op = Op::kCase, .type = BigintType(), .args = branches});
  }
  if (!IsNumber(value)) return nullptr;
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
  return Call("coalesce", {Cast(total, BigintType()), Constant(BigintType(), Int128{0})}, BigintType());
}

Expr Rollup::OverGroups(const Expr& aggregate) {
  const std::string& function = aggregate->name;
  if (IsAverage(aggregate)) return Average(aggregate, Total("sum", aggregate), Total("count", aggregate));
  if (IsPlain(aggregate) && (function == "sum" || function == "count")) return Total(function, aggregate);
  if (IsIdempotent(function) && aggregate->args.size() == 2) {
    const std::optional<Partials> partials = PartialsOf(function, aggregate);
    return partials ? WithArgs(aggregate, {partials->filter, partials->values}) : nullptr;
  }
  if (!aggregate->distinct && function != "approx_count_distinct") return nullptr;
  Exprs args = aggregate->args;
  const Use use = function == "count" ? Use::kCompared : Use::kWhole;
  return dimensions_.TranslateAll(args, use) ? WithArgs(aggregate, std::move(args)) : nullptr;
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

#include "algebra/range.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace mirrorlake::algebra {
namespace {

constexpr Int128 kLargestOrdinary = PowerOfTen(38);

/// The scalar of a constant, if it orders as the constant does.
const Scalar* ScalarOf(const Expr& expr) {
  if (expr->op != Op::kConstant || !expr->value || expr->type->kind == TypeKind::kInterval) return nullptr;
  return IsOrdinary(*expr->value) ? &*expr->value : nullptr;
}

std::optional<Range> ComparisonRange(const Node& node) {
  const bool constant_first = node.args[0]->op == Op::kConstant;
  const Scalar* constant = ScalarOf(node.args[constant_first ? 0 : 1]);
  if (constant == nullptr) return std::nullopt;
  return Range{.subject = node.args[constant_first ? 1 : 0],
               .values = Compared(node.op, *constant, constant_first),
               .null_for_null = node.op != Op::kDistinct && node.op != Op::kNotDistinct};
}

std::optional<Range> ListRange(const Node& node) {
  std::vector<Interval> points;
  for (std::size_t i = 1; i < node.args.size(); ++i) {
    const Scalar* item = ScalarOf(node.args[i]);
    if (item == nullptr) return std::nullopt;
    points.push_back(Interval::Closed(*item, *item));
  }
  return Range{.subject = node.args[0], .values = ValueSet(std::move(points))};
}

/// `LIKE 'abc%'` and its kin admit the strings from "abc" up to "abd".
std::optional<Range> PrefixRange(const Node& node) {
  const bool is_like = node.name == "~~";
  if (!is_like && node.name != "prefix" && node.name != "starts_with" && node.name != "^@") return std::nullopt;
  const Scalar* pattern = ScalarOf(node.args[1]);
  if (pattern == nullptr || node.args[0]->type->kind != TypeKind::kText) return std::nullopt;
  std::string prefix = std::get<std::string>(*pattern);
  if (is_like) {
    if (!prefix.ends_with('%') || prefix.find_first_of("%_") != prefix.size() - 1) return std::nullopt;
    prefix.pop_back();
  }
  if (prefix.empty()) return Range{.subject = node.args[0], .values = ValueSet::NotNull()};
  std::string end = prefix;
  ++end.back();  // No byte of UTF-8 is 0xFF.
  return Range{.subject = node.args[0], .values = ValueSet({{.low = prefix, .high = end}})};
}

std::optional<Range> ConnectiveRange(const Node& node) {
  std::optional<Range> whole;
  std::vector<ValueSet> parts;
  for (const Expr& arg : node.args) {
    std::optional<Range> part = AsRange(arg);
    if (!part || (whole && !Same(whole->subject, part->subject))) return std::nullopt;
    if (!whole) whole = Range{.subject = part->subject, .values = ValueSet::Everything()};
    whole->null_for_null &= part->null_for_null;
    if (node.op == Op::kAnd) whole->values = whole->values.Intersect(part->values);
    if (node.op == Op::kOr) parts.push_back(std::move(part->values));
  }
  if (whole && node.op == Op::kOr) whole->values = ValueSet::Union(parts);
  return whole;
}

/// Moves a range from a cast to its operand, if the cast keeps order and we know exactly how.
bool TakeOffCast(Range& range) {
  const Node& cast = *range.subject;
  if (cast.op != Op::kCast || !cast.strict) return false;
  const Type& from = *cast.args[0]->type;
  const Type& to = *cast.type;
  const bool is_widening = from.kind == TypeKind::kExact && to.kind == TypeKind::kExact && from.scale <= to.scale;
  const bool is_to_midnight = from.kind == TypeKind::kDate && to.kind == TypeKind::kTimestamp;
  const bool is_to_day = from.kind == TypeKind::kTimestamp && to.kind == TypeKind::kDate;
  if (!is_widening && !is_to_midnight && !is_to_day) return false;

  // Infinite dates and timestamps cast to each other, which no factor describes. Ends in the range that both types
  // hold are on the same side of them either way.
  constexpr Int128 kDaysInBoth = 100'000'000;
  std::vector<Interval> intervals = range.values.intervals();
  for (Interval& interval : intervals) {
    for (std::optional<Scalar>* end : {&interval.low, &interval.high}) {
      if (!*end) continue;
      auto& value = std::get<Int128>(**end);
      const Int128 factor = is_widening ? PowerOfTen(to.scale - from.scale) : kMicrosPerDay;
      const Int128 coarse = is_to_day ? value : -FloorDivide(-value, factor);
      if (!is_widening && (coarse > kDaysInBoth || coarse < -kDaysInBoth)) return false;
      value = is_to_day ? value * factor : coarse;
    }
  }
  range.values = ValueSet(std::move(intervals), range.values.has_null());
  range.subject = Expr(cast.args[0]);
  return true;
}

std::optional<Range> RangeWithCasts(const Expr& predicate) {
  const Node& node = *predicate;
  switch (node.op) {
    case Op::kIsNull: return Range{.subject = node.args[0], .values = ValueSet::OnlyNull(), .null_for_null = false};
    case Op::kIsNotNull: return Range{.subject = node.args[0], .values = ValueSet::NotNull(), .null_for_null = false};
    case Op::kIn: return ListRange(node);
    case Op::kCall: return PrefixRange(node);
    case Op::kAnd:
    case Op::kOr: return ConnectiveRange(node);
    case Op::kColumn: return Range{.subject = predicate, .values = ValueSet::AtLeast(Int128{1})};
    case Op::kNot: {
      std::optional<Range> range = AsRange(node.args[0]);
      if (!range || !range->null_for_null) return std::nullopt;
      range->values = range->values.Complement();
      return range;
    }
    default: return node.op >= Op::kEqual ? ComparisonRange(node) : std::nullopt;
  }
}

}  // namespace

bool IsOrdinary(const Scalar& value) {
  if (const auto* real = std::get_if<double>(&value)) return std::abs(*real) < std::numeric_limits<double>::max();
  const auto* integer = std::get_if<Int128>(&value);
  return integer == nullptr || (-kLargestOrdinary < *integer && *integer < kLargestOrdinary);
}

ValueSet Compared(Op op, const Scalar& constant, bool constant_first) {
  switch (op) {
    case Op::kNotEqual: return ValueSet::Only(constant).Complement();
    case Op::kDistinct: return ValueSet(ValueSet::Only(constant).Complement().intervals(), true);
    case Op::kLess: return (constant_first ? ValueSet::AtMost(constant) : ValueSet::AtLeast(constant)).Complement();
    case Op::kLessOrEqual: return constant_first ? ValueSet::AtLeast(constant) : ValueSet::AtMost(constant);
    default: return ValueSet::Only(constant);
  }
}

std::optional<Range> AsRange(const Expr& predicate) {
  if (predicate->unstable || predicate->type->kind != TypeKind::kBoolean) return std::nullopt;
  std::optional<Range> range = RangeWithCasts(predicate);
  while (range && TakeOffCast(*range)) {
  }
  return range;
}

Expr ToPredicate(const Range& range) {
  const Expr& subject = range.subject;
  Exprs alternatives;
  if (range.values.has_null()) alternatives.push_back(Predicate(Op::kIsNull, {subject}));
  for (const Interval& interval : range.values.intervals()) {
    Exprs ends;
    if (interval.low) ends.push_back(Predicate(Op::kLessOrEqual, {Constant(subject->type, *interval.low), subject}));
    if (interval.high) ends.push_back(Predicate(Op::kLess, {subject, Constant(subject->type, *interval.high)}));
    alternatives.push_back(ends.empty() ? Predicate(Op::kIsNotNull, {subject}) : Predicate(Op::kAnd, std::move(ends)));
  }
  Expr holds = Predicate(Op::kOr, std::move(alternatives));
  const bool is_false_for_null = range.values.intervals().empty() || range.values == ValueSet::NotNull();
  if (range.null_for_null && is_false_for_null) {
    const Exprs branches = {Predicate(Op::kIsNotNull, {subject}), holds, Null(BooleanType())};
    return Make({.op = Op::kCase, .type = BooleanType(), .args = branches});
  }
  if (range.null_for_null || range.values.has_null() || is_false_for_null) return holds;
  return Predicate(Op::kAnd, {Predicate(Op::kIsNotNull, {subject}), holds});
}

}  // namespace mirrorlake::algebra

#include "algebra/time_grain.h"

#include <algorithm>
#include <limits>
#include <map>

#include "algebra/range.h"
#include "base/text.h"

namespace mirrorlake::algebra {
namespace {

using enum Grain;

bool IsTime(const Expr& expr) {
  return expr->type->kind >= TypeKind::kDate && expr->type->kind <= TypeKind::kTimestampTz;
}

bool IsZoned(const Expr& expr) { return expr->type->kind == TypeKind::kTimestampTz; }

/// Whether each period of `coarse` is made of whole periods of `fine`.
bool Divides(Grain fine, Grain coarse) { return fine == coarse || (fine < coarse && fine != kWeek); }

const std::string* TextOf(const Expr& expr) { return expr->value ? std::get_if<std::string>(&*expr->value) : nullptr; }

/// The units to which `date_trunc` rounds.
std::optional<Grain> UnitNamed(const std::string& name) {
  static const std::map<std::string, Grain> kUnits = {{"second", kSecond},   {"minute", kMinute}, {"hour", kHour},
                                                      {"day", kDay},         {"week", kWeek},     {"month", kMonth},
                                                      {"quarter", kQuarter}, {"year", kYear}};
  const auto unit = kUnits.find(Lowercase(name.ends_with('s') ? name.substr(0, name.size() - 1) : name));
  return unit == kUnits.end() ? std::nullopt : std::optional(unit->second);
}

/// The period within which a date part, or the function of that name, does not change.
std::optional<Grain> PartNamed(const std::string& name) {
  static const std::map<std::string, Grain> kParts = {
      {"dow", kDay},         {"dayofweek", kDay},   {"isodow", kDay},     {"weekday", kDay},     {"doy", kDay},
      {"dayofyear", kDay},   {"dayofmonth", kDay},  {"dayname", kDay},    {"weekofyear", kWeek}, {"yearweek", kWeek},
      {"isoyear", kWeek},    {"monthname", kMonth}, {"last_day", kMonth}, {"decade", kYear},     {"century", kYear},
      {"millennium", kYear}, {"era", kYear}};
  const auto part = kParts.find(Lowercase(name));
  return part == kParts.end() ? UnitNamed(name) : part->second;
}

std::optional<Grain> FormatGrain(std::string_view format) {
  static const std::map<Grain, std::string_view> kSpecifiers = {
      {kSecond, "S"}, {kMinute, "M"}, {kHour, "HIp"}, {kDay, "aAdjuwUWVGx"}, {kMonth, "bBhm"}, {kYear, "Yy%"}};
  Grain finest = kYear;
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 1)) {
    at = format.find_first_not_of('-', at + 1);
    if (at == std::string_view::npos) return std::nullopt;
    const auto known = std::ranges::find_if(
        kSpecifiers, [&](const auto& each) { return each.second.find(format[at]) != std::string_view::npos; });
    if (known == kSpecifiers.end()) return std::nullopt;
    finest = std::min(finest, known->first);
  }
  return finest;
}

bool IsWholeDays(const Expr& expr) {
  return expr->op == Op::kConstant && expr->type->kind == TypeKind::kInterval && expr->value == Scalar(Int128{0});
}

bool IsTruncation(const Node& node) {
  return node.op == Op::kCall && (node.name == "date_trunc" || node.name == "datetrunc");
}

/// The period within which the node's value does not depend on its argument at this position.
std::optional<Grain> GrainOfArgument(const Node& node, std::size_t position) {
  if (node.op == Op::kCast) return node.type->kind == TypeKind::kDate ? std::optional(kDay) : std::nullopt;

  if (node.op != Op::kCall) return std::nullopt;
  if (node.args.size() == 1) return PartNamed(node.name);
  if (node.name == "date_diff" || node.name == "datediff") {
    const std::string* unit = TextOf(node.args[0]);
    return unit != nullptr && UnitNamed(*unit) >= kDay && !IsZoned(node.args[position]) ? std::optional(kDay)
                                                                                        : std::nullopt;
  }
  if (node.args.size() != 2) return std::nullopt;
  const Expr& other = node.args[1 - position];
  if (node.name == "time_bucket" && IsWholeDays(other) && !IsZoned(node.args[position])) return kDay;
  const std::string* text = TextOf(other);
  if (text == nullptr) return std::nullopt;
  if (node.name == "strftime") return FormatGrain(*text);
  if (IsTruncation(node)) return UnitNamed(*text);
  return node.name == "date_part" || node.name == "datepart" ? PartNamed(*text) : std::nullopt;
}

Expr WithoutMidnightCast(const Expr& expr) {
  const bool is_cast = expr->op == Op::kCast && expr->strict && expr->type->kind == TypeKind::kTimestamp;
  return is_cast && expr->args[0]->type->kind == TypeKind::kDate ? expr->args[0] : expr;
}

/// Whether `expr` is the floor's time, moved only in ways that keep times of one period together in one `needed`.
bool StaysTogether(const TimeFloor& floor, const Expr& expr, Grain needed) {
  if (Same(expr, floor.time)) return Divides(floor.grain, needed);
  if (!IsTime(expr)) return false;
  if (const Expr date = WithoutMidnightCast(expr); date != expr) return StaysTogether(floor, date, needed);
  if (const std::optional<TimeFloor> inner = TimeFloor::Of(expr); inner && Divides(inner->grain, needed)) {
    return StaysTogether(floor, inner->time, needed);
  }
  const bool is_shift = expr->op == Op::kCall && (expr->name == "+" || expr->name == "-") && expr->args.size() == 2;
  return is_shift && !IsZoned(expr) && IsWholeDays(expr->args[1]) &&
         StaysTogether(floor, expr->args[0], std::min(needed, kDay));
}

/// The floor's value at `instant`, if a period starts there. Then `time >= instant` is `floor >= that value`.
std::optional<Scalar> PeriodStartingAt(const TimeFloor& floor, Int128 instant, Evaluator& evaluator) {
  const Int128 limit = floor.time->type->kind == TypeKind::kDate ? 100'000'000 : Int128{100'000'000} * kMicrosPerDay;
  if (instant > limit || instant < -limit) return std::nullopt;
  const auto floor_at = [&](Int128 time) {
    const Expr constant = Constant(floor.time->type, time);
    const Expr value = evaluator.Fold(
        Substitute(floor.floor, [&](const Expr& part) { return Same(part, floor.time) ? constant : nullptr; }));
    return value ? value->value : std::nullopt;
  };
  std::optional<Scalar> start = floor_at(instant);
  const auto is_earlier = [&](Int128 time) {
    const std::optional<Scalar> value = floor_at(time);
    return !value || value < start;
  };
  if (!start || floor_at(instant - 1) == start) return std::nullopt;
  // Some zones have set their clocks back across midnight, so that a day starts twice.
  if (IsZoned(floor.time) && (!is_earlier(instant - 1) || !is_earlier(instant - kMicrosPerHour) ||
                              is_earlier(instant + (kMicrosPerHour / 2)))) {
    return std::nullopt;
  }
  return start;
}

Expr RewriteRange(const TimeFloor& floor, Range range, const Expr& stand_in, Evaluator& evaluator) {
  std::vector<Interval> intervals = range.values.intervals();
  for (Interval& interval : intervals) {
    for (std::optional<Scalar>* end : {&interval.low, &interval.high}) {
      if (!*end) continue;
      *end = PeriodStartingAt(floor, std::get<Int128>(**end), evaluator);
      if (!*end) return nullptr;
    }
  }
  range.subject = stand_in;
  range.values = ValueSet(std::move(intervals), range.values.has_null());
  return ToPredicate(range);
}

}  // namespace

std::string_view NameOf(Grain grain) {
  constexpr std::array kNames = {"second", "minute", "hour", "day", "week", "month", "quarter", "year"};
  return kNames.at(static_cast<std::size_t>(grain));
}

std::optional<TimeFloor> TimeFloor::Of(const Expr& expr) {
  if (!IsTime(expr) || (expr->op != Op::kCast && !IsTruncation(*expr)) || !IsTime(expr->args.back()))
    return std::nullopt;
  const std::optional<Grain> grain = GrainOfArgument(*expr, expr->args.size() - 1);
  // Within a day, local time can repeat.
  if (!grain || (IsZoned(expr->args.back()) && *grain < kDay)) return std::nullopt;
  TimeFloor floor{.floor = expr, .time = WithoutMidnightCast(expr->args.back()), .grain = *grain};
  if (const std::optional<TimeFloor> inner = Of(floor.time)) {
    if (Divides(inner->grain, floor.grain)) {
      floor.time = inner->time;
    } else if (Divides(floor.grain, inner->grain)) {
      floor = {.floor = expr, .time = inner->time, .grain = inner->grain};
    }
  }
  return floor;
}

Expr TimeFloor::Rewrite(const Expr& expr, const Expr& stand_in, Evaluator& evaluator) const {
  // Operands of AND and OR come here one by one, as a range does not say whether a whole is NULL or false.
  if (expr->op != Op::kAnd && expr->op != Op::kOr) {
    if (std::optional<Range> range = AsRange(expr); range && Same(range->subject, time)) {
      return RewriteRange(*this, *std::move(range), stand_in, evaluator);
    }
  }
  for (std::size_t i = 0; i < expr->args.size(); ++i) {
    if (!IsTime(expr->args[i])) continue;
    const std::optional<Grain> needed = GrainOfArgument(*expr, i);
    if (!needed || !StaysTogether(*this, expr->args[i], *needed)) continue;
    const Expr first_instant = Cast(stand_in, time->type);
    Exprs args = expr->args;
    args[i] = Substitute(args[i], [&](const Expr& part) { return Same(part, time) ? first_instant : nullptr; });
    return WithArgs(expr, std::move(args));
  }
  return nullptr;
}

}  // namespace mirrorlake::algebra

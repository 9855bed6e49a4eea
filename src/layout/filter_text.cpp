#include "layout/filter_text.h"

#include <cmath>
#include <format>
#include <limits>

#include "algebra/range.h"
#include "base/text.h"

namespace mirrorlake::layout {
namespace {

using algebra::Interval;
using algebra::ValueSet;

bool IsPoint(const Interval& interval) { return interval.low && interval.high == algebra::Successor(*interval.low); }

class TermPrinter {
 public:
  TermPrinter(const algebra::Expr& subject, const Literal& literal)
      : type_(*subject->type), name_(algebra::ToText(subject)), literal_(literal) {}

  std::string Print(const ValueSet& values) const {
    if (type_.kind == algebra::TypeKind::kBoolean && values == ValueSet::AtLeast(Int128{1})) return name_;
    std::vector<std::string> parts;
    const ValueSet others = values.Complement();
    if (others.IsEmpty()) {
      parts.push_back(name_ + " IS NOT NULL");
    } else if (std::ranges::all_of(others.intervals(), IsPoint)) {
      parts.push_back(List(others.intervals(), "<>", "NOT IN"));
    } else {
      std::vector<Interval> points;
      for (const Interval& interval : values.intervals()) {
        if (IsPoint(interval)) {
          points.push_back(interval);
        } else {
          parts.push_back(Range(interval));
        }
      }
      if (!points.empty()) parts.push_back(List(points, "=", "IN"));
    }
    if (values.has_null()) parts.push_back(name_ + " IS NULL");
    if (parts.empty()) return "FALSE";
    return parts.size() == 1 ? parts.front() : "(" + Join(parts, " OR ") + ")";
  }

 private:
  std::string Value(const Scalar& value) const { return literal_(type_, value).value_or("..."); }

  std::string List(const std::vector<Interval>& points, std::string_view one, std::string_view many) const {
    const std::string items = Join(points, ", ", [&](const Interval& point) { return Value(*point.low); });
    return points.size() == 1 ? std::format("{} {} {}", name_, one, items)
                              : std::format("{} {} ({})", name_, many, items);
  }

  /// The successor of a text or of a floating-point number is nothing that a person wrote, but the value before it is.
  std::string Bound(const Scalar& bound, std::string_view at, std::string_view after) const {
    std::optional<Scalar> before;
    if (const auto* text = std::get_if<std::string>(&bound); text != nullptr && text->ends_with('\0'))
      before = text->substr(0, text->size() - 1);
    if (const auto* real = std::get_if<double>(&bound)) {
      const double lower = std::nextafter(*real, -std::numeric_limits<double>::infinity());
      if (std::format("{}", lower).size() < std::format("{}", *real).size()) before = lower;
    }
    return std::format("{} {} {}", name_, before ? after : at, Value(before.value_or(bound)));
  }

  std::string Range(const Interval& interval) const {
    std::vector<std::string> ends;
    if (interval.low) ends.push_back(Bound(*interval.low, ">=", ">"));
    if (interval.high) ends.push_back(Bound(*interval.high, "<", "<="));
    return Join(ends, " AND ");
  }

  const algebra::Type& type_;
  std::string name_;
  const Literal& literal_;
};

}  // namespace

std::string ToText(const Conjunction& conjunction, const algebra::Exprs& subjects, std::span<const Scale> scales,
                   const Literal& literal) {
  return Join(conjunction, " AND ", [&](const Term& term) -> std::string {
    if (!subjects[term.subject]) return "(a filter on a column that was dropped or changed)";
    return TermPrinter(subjects[term.subject], literal).Print(scales[term.subject].ValuesOf(term.cells));
  });
}

}  // namespace mirrorlake::layout

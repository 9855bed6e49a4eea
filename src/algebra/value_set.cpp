#include "algebra/value_set.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/overloaded.h"

namespace mirrorlake::algebra {
namespace {

// An absent `low` sorts first, as optionals do anyway; an absent `high` must sort last.
bool EndsBefore(const Interval& left, const Interval& right) {
  return left.high && (!right.high || *left.high < *right.high);
}

}  // namespace

Scalar Successor(const Scalar& value) {
  return std::visit(
      Overloaded{[](Int128 integer) -> Scalar { return integer + 1; },
                 [](double real) -> Scalar { return std::nextafter(real, std::numeric_limits<double>::infinity()); },
                 [](const std::string& bytes) -> Scalar { return bytes + '\0'; }},
      value);
}

Interval Interval::Closed(std::optional<Scalar> first, const std::optional<Scalar>& last) {
  return {.low = std::move(first), .high = last ? std::optional(Successor(*last)) : std::nullopt};
}

ValueSet::ValueSet(std::vector<Interval> intervals, bool has_null) : has_null_(has_null) {
  std::ranges::sort(intervals, [](const Interval& left, const Interval& right) { return left.low < right.low; });
  for (Interval& next : intervals) {
    if (next.IsEmpty()) continue;
    Interval* last = intervals_.empty() ? nullptr : &intervals_.back();
    if (last == nullptr || (last->high && last->high < next.low)) {
      intervals_.push_back(std::move(next));
    } else if (EndsBefore(*last, next)) {
      last->high = std::move(next.high);
    }
  }
}

ValueSet ValueSet::Union(const std::vector<ValueSet>& sets) {
  std::vector<Interval> all;
  for (const ValueSet& set : sets) all.insert(all.end(), set.intervals_.begin(), set.intervals_.end());
  return ValueSet(std::move(all), std::ranges::any_of(sets, &ValueSet::has_null));
}

ValueSet ValueSet::Intersect(const ValueSet& other) const {
  ValueSet both;
  both.has_null_ = has_null_ && other.has_null_;
  auto left = intervals_.begin();
  auto right = other.intervals_.begin();
  while (left != intervals_.end() && right != other.intervals_.end()) {
    auto& first_to_end = EndsBefore(*left, *right) ? left : right;
    Interval shared{.low = std::max(left->low, right->low), .high = first_to_end->high};
    if (!shared.IsEmpty()) both.intervals_.push_back(std::move(shared));
    ++first_to_end;
  }
  return both;
}

ValueSet ValueSet::Complement() const {
  ValueSet gaps;
  std::optional<Scalar> from;
  for (const Interval& interval : intervals_) {
    if (interval.low) gaps.intervals_.push_back({.low = from, .high = interval.low});
    if (!interval.high) return gaps;
    from = interval.high;
  }
  gaps.intervals_.push_back({.low = from});
  return gaps;
}

std::vector<Interval>::const_iterator ValueSet::FirstAbove(const std::optional<Scalar>& low) const {
  return std::ranges::partition_point(intervals_, [&](const Interval& each) { return each.high && each.high <= low; });
}

bool ValueSet::Overlaps(const Interval& interval) const {
  const auto first = FirstAbove(interval.low);
  return first != intervals_.end() && (!interval.high || first->low < interval.high);
}

bool ValueSet::Contains(const Interval& interval) const {
  const auto first = FirstAbove(interval.low);
  return first != intervals_.end() && first->low <= interval.low && !EndsBefore(*first, interval);
}

bool ValueSet::Contains(const ValueSet& other) const {
  return (has_null_ || !other.has_null_) &&
         std::ranges::all_of(other.intervals_, [&](const Interval& interval) { return Contains(interval); });
}

}  // namespace mirrorlake::algebra

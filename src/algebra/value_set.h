#pragma once

#include <optional>
#include <vector>

#include "base/scalar.h"

namespace mirrorlake::algebra {

/// The least scalar above `value`. Every kind has one, which lets all intervals be half open.
Scalar Successor(const Scalar& value);

/// The values from `low` up to but not including `high`. An absent end is unbounded. As in DuckDB, NaN lies above
/// infinity: it is in exactly those intervals that have no `high`.
struct Interval {
  std::optional<Scalar> low;
  std::optional<Scalar> high;

  /// From `first` to `last`, both included.
  static Interval Closed(std::optional<Scalar> first, const std::optional<Scalar>& last);
  bool IsEmpty() const { return low && high && *high <= *low; }
  bool operator==(const Interval&) const = default;
};

/// A set of values of one type, which may hold NULL. It is what a filter on one column admits, and what a block of
/// rows may hold, so that one subset test serves both reflection matching and data skipping.
class ValueSet {
 public:
  ValueSet() = default;
  explicit ValueSet(std::vector<Interval> intervals, bool has_null = false);

  static ValueSet Everything() { return ValueSet({Interval{}}, true); }
  static ValueSet NotNull() { return ValueSet({Interval{}}); }
  static ValueSet OnlyNull() { return ValueSet({}, true); }
  static ValueSet Only(const Scalar& value) { return ValueSet({Interval::Closed(value, value)}); }
  static ValueSet AtLeast(const Scalar& value) { return ValueSet({{.low = value}}); }
  static ValueSet AtMost(const Scalar& value) { return ValueSet({Interval::Closed(std::nullopt, value)}); }
  static ValueSet Union(const std::vector<ValueSet>& sets);

  /// Sorted, not empty, and with gaps between them.
  const std::vector<Interval>& intervals() const { return intervals_; }
  bool has_null() const { return has_null_; }
  bool IsEmpty() const { return intervals_.empty() && !has_null_; }

  ValueSet Intersect(const ValueSet& other) const;
  /// The other values that are not NULL.
  ValueSet Complement() const;
  /// Both take time logarithmic in the size of this set.
  bool Overlaps(const Interval& interval) const;
  bool Contains(const Interval& interval) const;
  bool Contains(const ValueSet& other) const;

  bool operator==(const ValueSet&) const = default;

 private:
  /// The first interval that ends above `low`.
  std::vector<Interval>::const_iterator FirstAbove(const std::optional<Scalar>& low) const;

  std::vector<Interval> intervals_;
  bool has_null_ = false;
};

}  // namespace mirrorlake::algebra

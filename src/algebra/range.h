#pragma once

#include <optional>

#include "algebra/expr.h"
#include "algebra/value_set.h"

namespace mirrorlake::algebra {

/// A predicate that is true exactly when `subject` has one of `values`.
struct Range {
  Expr subject;
  ValueSet values;
  /// Whether it is NULL, rather than false or true, just when the subject is NULL, as a comparison is.
  bool null_for_null = true;
};

/// The predicate as a range, if it only compares one expression with constants. Casts that keep order are taken off
/// the subject, so that `CAST(price AS DECIMAL(12, 3)) > 1.005` and `price >= 1.01` give the same range.
std::optional<Range> AsRange(const Expr& predicate);

/// The values for which `value op constant` is true, or `constant op value` if `constant_first`.
ValueSet Compared(Op op, const Scalar& constant, bool constant_first);

/// Whether `Successor` is exact for this scalar. Larger numbers and infinities are left out of all reasoning.
bool IsOrdinary(const Scalar& value);

/// A predicate that is true, false or NULL just as the one that `range` describes.
Expr ToPredicate(const Range& range);

}  // namespace mirrorlake::algebra

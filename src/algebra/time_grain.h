#pragma once

#include <optional>

#include "algebra/expr.h"

namespace mirrorlake::algebra {

enum class Grain : std::uint8_t { kSecond, kMinute, kHour, kDay, kWeek, kMonth, kQuarter, kYear };

std::string_view NameOf(Grain grain);

/// An expression that rounds a date or a timestamp down: `CAST(t AS DATE)`, or `date_trunc('month', t)`.
struct TimeFloor {
  Expr floor;
  Expr time;
  Grain grain = Grain::kDay;

  static std::optional<TimeFloor> Of(const Expr& expr);

  /// An expression with the value of `expr` that reads `time` only through `stand_in`, which has the value of `floor`.
  /// Looks at the top of `expr` alone. Null if `expr` may tell apart two times with the same floor.
  Expr Rewrite(const Expr& expr, const Expr& stand_in, Evaluator& evaluator) const;
};

}  // namespace mirrorlake::algebra

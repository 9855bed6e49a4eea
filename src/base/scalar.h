#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace mirrorlake {

using Int128 = __int128_t;
using UInt128 = __uint128_t;

/// A value that is not NULL, reduced to what orders it. Booleans, integers, unscaled decimals, days and microseconds
/// are integers; text, blobs and UUIDs are bytes. Only scalars of one SQL type are compared, and never NaN.
using Scalar = std::variant<Int128, double, std::string>;

inline constexpr std::int64_t kMicrosPerHour = 3'600'000'000;
inline constexpr std::int64_t kMicrosPerDay = 24 * kMicrosPerHour;

/// Division that rounds down, as `/` does not for negative numbers. The divisor is positive.
template <class T>
constexpr T FloorDivide(T dividend, T divisor) {
  return (dividend / divisor) - (dividend % divisor < 0 ? 1 : 0);
}

constexpr Int128 PowerOfTen(int exponent) {
  Int128 power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

}  // namespace mirrorlake

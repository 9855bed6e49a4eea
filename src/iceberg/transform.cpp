#include "iceberg/transform.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <chrono>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/values.h"

namespace mirrorlake::iceberg {
namespace {

constexpr std::array<std::string_view, 8> kFunctions = {"identity", "year", "month",  "day",
                                                        "hour",     "void", "bucket", "truncate"};

std::uint32_t Murmur3(std::string_view bytes) {
  std::uint32_t hash = 0;
  for (std::size_t start = 0; start < bytes.size(); start += 4) {
    const std::string_view part = bytes.substr(start, 4);
    std::uint32_t word = 0;
    for (std::size_t i = 0; i < part.size(); ++i) word |= std::uint32_t{static_cast<unsigned char>(part[i])} << (8 * i);
    hash ^= std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U;
    if (part.size() == 4) hash = (std::rotl(hash, 13) * 5) + 0xE6546B64U;
  }
  hash ^= static_cast<std::uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35U;
  return hash ^ (hash >> 16);
}

std::int64_t MonthsSince1970(std::int64_t days) {
  // The calendar repeats every 400 years, which brings any day into the range of <chrono>.
  constexpr std::int64_t kDaysPerEra = 146'097;
  const std::int64_t era = FloorDivide(days, kDaysPerEra);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days - (era * kDaysPerEra)))};
  return (((era * 400) + static_cast<int>(date.year()) - 1970) * 12) + static_cast<unsigned>(date.month()) - 1;
}

template <class T>
Int128 Saturate(Int128 value) {
  return std::clamp<Int128>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

Scalar Truncate(const Type& source, const Scalar& value, int width) {
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    const auto count = static_cast<std::size_t>(width);
    return source.kind == TypeKind::kString ? std::string(FirstCodePoints(*bytes, count)) : bytes->substr(0, count);
  }
  const Int128 multiple = FloorDivide<Int128>(std::get<Int128>(value), width) * width;
  if (source.kind == TypeKind::kInt) return Saturate<std::int32_t>(multiple);
  return source.kind == TypeKind::kLong ? Saturate<std::int64_t>(multiple) : multiple;
}

}  // namespace

Transform Transform::Parse(std::string_view name) {
  const std::size_t bracket = name.find('[');
  const auto* const known = std::ranges::find(kFunctions, name.substr(0, bracket));
  Transform transform{.kind = static_cast<Kind>(known - kFunctions.begin())};
  if (bracket != std::string_view::npos) std::from_chars(&name[bracket] + 1, name.end(), transform.size);
  if (known == kFunctions.end() || transform.Name() != name ||
      (transform.kind >= Kind::kBucket && transform.size < 1)) {
    Fail(ErrorKind::kUnsupported,
         "Unknown partition transform {}; there are identity(c), year(c), month(c), day(c), hour(c), void(c), "
         "bucket(n, c) and truncate(n, c), with n above 0",
         name);
  }
  return transform;
}

std::string_view Transform::Function() const { return kFunctions.at(static_cast<std::size_t>(kind)); }

std::string Transform::Name() const {
  return kind >= Kind::kBucket ? std::format("{}[{}]", Function(), size) : std::string(Function());
}

bool Transform::Accepts(const Type& source) const {
  using enum TypeKind;
  const auto is_one_of = [&](auto... kinds) { return ((source.kind == kinds) || ...); };
  switch (kind) {
    case Kind::kIdentity:
    case Kind::kVoid: return !source.IsNested();
    case Kind::kBucket: return !source.IsNested() && !is_one_of(kBoolean, kFloat, kDouble);
    case Kind::kTruncate: return is_one_of(kInt, kLong, kDecimal, kString, kBinary);
    case Kind::kHour: return is_one_of(kTimestamp, kTimestampTz);
    default: return is_one_of(kDate, kTimestamp, kTimestampTz);
  }
}

Type Transform::ResultType(const Type& source) const {
  if (kind == Kind::kIdentity || kind == Kind::kTruncate || kind == Kind::kVoid) return source;
  return {.kind = kind == Kind::kDay ? TypeKind::kDate : TypeKind::kInt};
}

Scalar Transform::Apply(const Type& source, const Scalar& value) const {
  if (kind == Kind::kIdentity) return value;
  if (kind == Kind::kTruncate) return Truncate(source, value, size);
  if (kind == Kind::kBucket) return Int128{(BucketHash(source, value) & 0x7FFFFFFF) % size};

  const auto time = static_cast<std::int64_t>(Saturate<std::int64_t>(std::get<Int128>(value)));
  if (kind == Kind::kHour) return Saturate<std::int32_t>(FloorDivide(time, kMicrosPerHour));
  const std::int64_t days = source.kind == TypeKind::kDate ? time : FloorDivide(time, kMicrosPerDay);
  if (kind == Kind::kDay) return Int128{days};
  return Int128{FloorDivide<std::int64_t>(MonthsSince1970(days), kind == Kind::kYear ? 12 : 1)};
}

std::int32_t BucketHash(const Type& source, const Scalar& value) {
  // Ints and dates hash as longs, so that widening a column moves no row.
  const bool is_short = source.kind == TypeKind::kInt || source.kind == TypeKind::kDate;
  return static_cast<std::int32_t>(Murmur3(EncodeValue(is_short ? Type{.kind = TypeKind::kLong} : source, value)));
}

}  // namespace mirrorlake::iceberg

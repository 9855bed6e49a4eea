#pragma once

#include <string>
#include <string_view>

#include "base/scalar.h"
#include "iceberg/schema.h"

namespace mirrorlake::iceberg {

/// A partition transform. Each maps NULL to NULL, which is left to the caller.
struct Transform {
  enum class Kind : std::uint8_t { kIdentity, kYear, kMonth, kDay, kHour, kVoid, kBucket, kTruncate };

  Kind kind = Kind::kIdentity;
  int size = 0;  ///< The number of buckets, or the width to truncate to.

  /// Reads the specification's spelling, such as `bucket[16]`. Throws `kUnsupported` for any other.
  static Transform Parse(std::string_view name);
  std::string Name() const;
  /// The name without its size.
  std::string_view Function() const;

  bool Accepts(const Type& source) const;
  Type ResultType(const Type& source) const;
  /// Not for `kVoid`, whose result is always NULL.
  Scalar Apply(const Type& source, const Scalar& value) const;

  bool operator==(const Transform&) const = default;
};

/// The 32-bit Murmur3 hash, seed 0, that buckets are defined by.
std::int32_t BucketHash(const Type& source, const Scalar& value);

}  // namespace mirrorlake::iceberg

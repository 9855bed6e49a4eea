#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/scalar.h"
#include "iceberg/schema.h"

namespace mirrorlake::iceberg {

/// The specification's binary single-value serialization (appendix D), in which bounds are stored.
std::string EncodeValue(const Type& type, const Scalar& value);
Scalar DecodeValue(const Type& type, std::string_view bytes);

/// Two's complement, most significant byte first. With no `size`, in the fewest bytes.
std::string ToBigEndian(Int128 value, std::size_t size = 0);
Int128 FromBigEndian(std::string_view bytes);

std::string ToLittleEndian(Int128 value, std::size_t size);
Int128 FromLittleEndian(std::string_view bytes);

/// Bounds on text and binary are cut short to keep manifests small. The result is still a bound, if there is one.
Scalar ShortLowerBound(const Type& type, const Scalar& bound);
std::optional<Scalar> ShortUpperBound(const Type& type, const Scalar& bound);

}  // namespace mirrorlake::iceberg

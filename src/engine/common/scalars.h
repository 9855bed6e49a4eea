#pragma once

#include <optional>

#include "base/scalar.h"
#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// Whether the type's values order as their scalars do, and are stored as the same scalars.
bool HasScalars(const LogicalType& type);
/// Nothing for NULL, for a type without scalars, and for values that reasoning leaves out, such as NaN.
std::optional<Scalar> ToScalar(const Value& value);
/// Nothing if the type has no such value.
std::optional<Value> FromScalar(const LogicalType& type, const Scalar& scalar);
/// The value, which is not NULL, at an index of a vector's data.
Scalar ScalarAt(const LogicalType& type, const_data_ptr_t data, idx_t index);

inline Int128 ToInt128(hugeint_t value) {
  return static_cast<Int128>((static_cast<UInt128>(value.upper) << 64U) | value.lower);
}

inline int64_t ClampedToInt64(Int128 integer) {
  return static_cast<int64_t>(std::clamp<Int128>(integer, INT64_MIN, INT64_MAX));
}

/// Calls `work` with a zero of the built-in integer type that holds this physical type. False if there is none.
template <class Work>
bool WithIntegerType(PhysicalType type, const Work& work) {
  switch (type) {
    case PhysicalType::INT8: work(int8_t{}); return true;
    case PhysicalType::INT16: work(int16_t{}); return true;
    case PhysicalType::INT32: work(int32_t{}); return true;
    case PhysicalType::INT64: work(int64_t{}); return true;
    case PhysicalType::INT128: work(Int128{}); return true;
    case PhysicalType::BOOL:
    case PhysicalType::UINT8: work(uint8_t{}); return true;
    case PhysicalType::UINT16: work(uint16_t{}); return true;
    case PhysicalType::UINT32: work(uint32_t{}); return true;
    case PhysicalType::UINT64: work(uint64_t{}); return true;
    default: return false;
  }
}

}  // namespace mirrorlake::engine

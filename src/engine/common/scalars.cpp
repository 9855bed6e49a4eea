#include "engine/common/scalars.h"

#include <utf8proc_wrapper.hpp>

#include "algebra/range.h"
#include "iceberg/values.h"

namespace mirrorlake::engine {
namespace {

/// DuckDB flips a UUID's first bit, so that it orders as a signed number.
constexpr Int128 kUuidFlip = static_cast<Int128>(UInt128{1} << 127U);
constexpr std::size_t kUuidBytes = 16;

}  // namespace

bool HasScalars(const LogicalType& type) {
  using enum LogicalTypeId;
  switch (type.id()) {
    case BOOLEAN:
    case DATE:
    case TIME:
    case TIMESTAMP:
    case TIMESTAMP_NS:
    case TIMESTAMP_TZ:
    case VARCHAR:
    case BLOB:
    case UUID: return true;
    default: return type.IsNumeric() && type.id() != UHUGEINT;
  }
}

Scalar ScalarAt(const LogicalType& type, const_data_ptr_t data, idx_t index) {
  const_data_ptr_t at = data + (index * GetTypeIdSize(type.InternalType()));
  switch (type.InternalType()) {
    case PhysicalType::FLOAT: return double{Load<float>(at)};
    case PhysicalType::DOUBLE: return Load<double>(at);
    case PhysicalType::VARCHAR: return Load<string_t>(at).GetString();
    default: break;
  }
  Int128 integer = 0;
  WithIntegerType(type.InternalType(), [&]<class T>(T) { integer = +Load<T>(at); });
  if (type.id() == LogicalTypeId::UUID) return iceberg::ToBigEndian(integer ^ kUuidFlip, kUuidBytes);
  return integer;
}

std::optional<Scalar> ToScalar(const Value& value) {
  if (value.IsNull() || !HasScalars(value.type())) return std::nullopt;
  Vector holder(value);
  Scalar scalar = ScalarAt(value.type(), ConstantVector::GetData(holder), 0);
  return algebra::IsOrdinary(scalar) ? std::optional(std::move(scalar)) : std::nullopt;
}

std::optional<Value> FromScalar(const LogicalType& type, const Scalar& scalar) {
  if (const auto* real = std::get_if<double>(&scalar)) {
    return type.id() == LogicalTypeId::FLOAT ? Value::FLOAT(static_cast<float>(*real)) : Value::DOUBLE(*real);
  }
  const auto* bytes = std::get_if<std::string>(&scalar);
  if (bytes != nullptr && type.id() == LogicalTypeId::BLOB) return Value::BLOB_RAW(*bytes);
  if (bytes != nullptr && type.id() != LogicalTypeId::UUID) {
    return Utf8Proc::IsValid(bytes->data(), bytes->size()) ? std::optional(Value(*bytes)) : std::nullopt;
  }
  if (bytes != nullptr && bytes->size() != kUuidBytes) return std::nullopt;
  const Int128 integer = bytes != nullptr ? iceberg::FromBigEndian(*bytes) ^ kUuidFlip : std::get<Int128>(scalar);
  if (type.id() == LogicalTypeId::BOOLEAN && integer != 0 && integer != 1) return std::nullopt;
  Vector holder(type, 1);
  bool fits = false;
  WithIntegerType(type.InternalType(), [&]<class T>(T) {
    Store(static_cast<T>(integer), FlatVector::GetData(holder));
    fits = static_cast<T>(integer) == integer;
  });
  return fits ? std::optional(holder.GetValue(0)) : std::nullopt;
}

}  // namespace mirrorlake::engine

#include "engine/expression/types.h"

#include <duckdb/common/type_visitor.hpp>

#include "engine/common/serial.h"

namespace mirrorlake::engine {
namespace {

using algebra::TypeKind;
using Id = LogicalTypeId;

bool IsCollated(const LogicalType& type) { return type.id() == Id::VARCHAR && !StringType::GetCollation(type).empty(); }

bool HasDistinctEquals(const LogicalType& type) {
  return type.IsFloating() || type.id() == Id::INTERVAL || type.id() == Id::VARIANT || IsCollated(type);
}

TypeKind KindOf(const LogicalType& type) {
  switch (type.id()) {
    case Id::BOOLEAN: return TypeKind::kBoolean;
    case Id::FLOAT:
    case Id::DOUBLE: return TypeKind::kFloat;
    case Id::VARCHAR: return TypeKind::kText;
    case Id::DATE: return TypeKind::kDate;
    case Id::TIMESTAMP: return TypeKind::kTimestamp;
    case Id::TIMESTAMP_TZ: return TypeKind::kTimestampTz;
    case Id::INTERVAL: return TypeKind::kInterval;
    default: return type.IsNumeric() && type.id() != Id::UHUGEINT ? TypeKind::kExact : TypeKind::kOther;
  }
}

algebra::TypePtr Convert(const LogicalType& type) {
  // SQL's spelling leaves out collations, and what an alias stands for.
  const bool hides_parts =
      TypeVisitor::Contains(type, [](const LogicalType& part) { return IsCollated(part) || part.HasAlias(); });
  uint8_t width = 0;
  uint8_t scale = 0;
  if (KindOf(type) == TypeKind::kExact) type.GetDecimalProperties(width, scale);
  const PhysicalType physical = type.InternalType();
  return std::make_shared<algebra::Type>(
      algebra::Type{.kind = KindOf(type),
                    .name = hides_parts ? std::format("{} /*{}*/", type.ToString(), Digest::Of(ToSerial(type)).Hex())
                                        : type.ToString(),
                    .scale = scale,
                    .digits = width - scale,
                    .bytes = TypeIsConstantSize(physical) ? static_cast<int>(GetTypeIdSize(physical)) : 0,
                    .equal_means_same = !TypeVisitor::Contains(type, HasDistinctEquals),
                    .is_collection = type.IsNested() && type.id() != Id::STRUCT,
                    .native = std::make_shared<LogicalType>(type)});
}

}  // namespace

algebra::TypePtr ToAlgebra(const LogicalType& type) {
  const bool is_decimal = type.id() == Id::DECIMAL && !type.HasAlias();
  if (type.AuxInfo() && !is_decimal) return Convert(type);
  thread_local std::map<std::tuple<Id, uint8_t, uint8_t>, algebra::TypePtr> common_types;
  algebra::TypePtr& known = common_types[{type.id(), is_decimal ? DecimalType::GetWidth(type) : 0,
                                          is_decimal ? DecimalType::GetScale(type) : 0}];
  if (!known) known = Convert(type);
  return known;
}

LogicalType ToDuck(const algebra::Type& type) {
  if (type.native) return *static_cast<const LogicalType*>(type.native.get());
  // The two that the algebra makes by itself.
  return type.kind == TypeKind::kBoolean ? LogicalType::BOOLEAN : LogicalType::BIGINT;
}

}  // namespace mirrorlake::engine

#include "engine/common/stored_types.h"

#include <duckdb/common/type_visitor.hpp>

#include <map>

namespace mirrorlake::engine {
namespace {

using iceberg::TypeKind;
using Id = LogicalTypeId;

constexpr int kMostDigits = 38;
constexpr int kUnsignedLongDigits = 20;

/// The types that Iceberg and DuckDB share.
const std::map<Id, TypeKind> kSameKinds = {{Id::BOOLEAN, TypeKind::kBoolean},
                                           {Id::INTEGER, TypeKind::kInt},
                                           {Id::BIGINT, TypeKind::kLong},
                                           {Id::FLOAT, TypeKind::kFloat},
                                           {Id::DOUBLE, TypeKind::kDouble},
                                           {Id::DATE, TypeKind::kDate},
                                           {Id::TIME, TypeKind::kTime},
                                           {Id::TIMESTAMP, TypeKind::kTimestamp},
                                           {Id::TIMESTAMP_TZ, TypeKind::kTimestampTz},
                                           {Id::VARCHAR, TypeKind::kString},
                                           {Id::UUID, TypeKind::kUuid},
                                           {Id::BLOB, TypeKind::kBinary}};

/// Whether the type is kept as text that some extreme value might not be read back from.
bool IsSpelledOut(const LogicalType& type) {
  const Id id = type.id();
  return id == Id::INTERVAL || id == Id::TIME_TZ || id == Id::TIME_NS || id == Id::TIMESTAMP_NS || id == Id::BIT ||
         id == Id::BIGNUM;
}

iceberg::Type Convert(const LogicalType& type, const string& column) {
  if (const auto same = kSameKinds.find(type.id()); same != kSameKinds.end()) return {.kind = same->second};
  if (IsSpelledOut(type) || type.id() == Id::ENUM) return {.kind = TypeKind::kString};
  const auto part = [&](const string& name, const LogicalType& of) {
    return iceberg::Field{.name = name, .type = Convert(of, column)};
  };
  switch (type.id()) {
    case Id::TINYINT:
    case Id::SMALLINT:
    case Id::UTINYINT:
    case Id::USMALLINT: return {.kind = TypeKind::kInt};
    case Id::UINTEGER: return {.kind = TypeKind::kLong};
    case Id::UBIGINT: return {.kind = TypeKind::kDecimal, .width = kUnsignedLongDigits};
    case Id::HUGEINT:
    case Id::UHUGEINT: return {.kind = TypeKind::kDecimal, .width = kMostDigits};
    case Id::DECIMAL:
      return {.kind = TypeKind::kDecimal, .width = DecimalType::GetWidth(type), .scale = DecimalType::GetScale(type)};
    case Id::TIMESTAMP_SEC:
    case Id::TIMESTAMP_MS: return {.kind = TypeKind::kTimestamp};
    case Id::LIST: return {.kind = TypeKind::kList, .fields = {part("element", ListType::GetChildType(type))}};
    case Id::ARRAY: return {.kind = TypeKind::kList, .fields = {part("element", ArrayType::GetChildType(type))}};
    case Id::MAP: {
      iceberg::Field key = part("key", MapType::KeyType(type));
      key.required = true;
      return {.kind = TypeKind::kMap, .fields = {key, part("value", MapType::ValueType(type))}};
    }
    default: break;
  }
  if (type.id() != Id::STRUCT || StructType::IsUnnamed(type)) {
    throw NotImplementedException("Column %s cannot be stored: Iceberg has no type for %s", column, type.ToString());
  }
  iceberg::Type record{.kind = TypeKind::kStruct};
  for (const auto& [name, of] : StructType::GetChildTypes(type)) record.fields.push_back(part(name, of));
  return record;
}

}  // namespace

iceberg::Type ToIceberg(const LogicalType& type, const string& column) {
  // As a number it can be pruned by.
  return type.id() == Id::TIMESTAMP_NS ? iceberg::Type{.kind = TypeKind::kLong} : Convert(type, column);
}

LogicalType FromIceberg(const iceberg::Type& type) {
  child_list_t<LogicalType> parts;
  for (const iceberg::Field& field : type.fields) parts.emplace_back(field.name, FromIceberg(field.type));
  switch (type.kind) {
    case TypeKind::kDecimal:
      return LogicalType::DECIMAL(static_cast<uint8_t>(type.width), static_cast<uint8_t>(type.scale));
    case TypeKind::kFixed: return LogicalType::BLOB;
    case TypeKind::kStruct: return LogicalType::STRUCT(std::move(parts));
    case TypeKind::kList: return LogicalType::LIST(parts[0].second);
    case TypeKind::kMap: return LogicalType::MAP(parts[0].second, parts[1].second);
    default: return std::ranges::find(kSameKinds, type.kind, [](const auto& same) { return same.second; })->first;
  }
}

void StoreValues(ClientContext& context, Vector& values, Vector& stored, idx_t count, const string& column) {
  const LogicalType& type = values.GetType();
  if (type.id() == Id::TIMESTAMP_NS || type.id() == Id::VARCHAR) {
    stored.Reinterpret(values);
    return;
  }
  string problem;
  bool is_exact = VectorOperations::TryCast(context, values, stored, count, &problem);
  if (is_exact && TypeVisitor::Contains(type, IsSpelledOut)) {
    Vector again(type, count);
    SelectionVector same(count);
    is_exact = VectorOperations::TryCast(context, stored, again, count, &problem) &&
               VectorOperations::NotDistinctFrom(values, again, nullptr, count, &same, nullptr) == count;
  }
  if (is_exact && problem.empty()) return;
  throw OutOfRangeException("Column %s of type %s has a value that Iceberg cannot hold as %s. %s", column,
                            type.ToString(), stored.GetType().ToString(), problem);
}

void LoadValues(ClientContext& context, Vector& stored, Vector& values, idx_t count) {
  const Id id = values.GetType().id();
  // JSON is text that needs no second check.
  const bool is_same_bits = (id == Id::TIMESTAMP_NS && stored.GetType().id() == Id::BIGINT) ||
                            (id == Id::VARCHAR && stored.GetType().id() == Id::VARCHAR);
  if (is_same_bits) {
    values.Reinterpret(stored);
  } else {
    VectorOperations::Cast(context, stored, values, count);
  }
}

}  // namespace mirrorlake::engine

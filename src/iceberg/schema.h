#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"

namespace mirrorlake::iceberg {

enum class TypeKind : std::uint8_t {
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kDate,
  kTime,
  kTimestamp,
  kTimestampTz,
  kString,
  kUuid,
  kBinary,
  kFixed,
  kDecimal,
  kStruct,
  kList,
  kMap,
};

struct Field;

struct Type {
  TypeKind kind = TypeKind::kInt;
  int width = 0;  ///< The digits of a decimal, or the bytes of a fixed.
  int scale = 0;
  std::vector<Field> fields;  ///< A struct's fields; a list's `element`; a map's `key` and `value`.

  bool IsNested() const { return kind >= TypeKind::kStruct; }
  bool IsFloating() const { return kind == TypeKind::kFloat || kind == TypeKind::kDouble; }
  /// As the specification spells it, such as `decimal(9,2)`.
  std::string Name() const;
  bool operator==(const Type&) const;
};

struct Field {
  FieldId id{};
  std::string name;
  Type type;
  bool required = false;
  /// As JSON, the value of the rows in files that lack the column. Empty for NULL.
  std::string initial_default;

  bool operator==(const Field&) const = default;
};

inline bool Type::operator==(const Type&) const = default;

struct Schema {
  int id = 0;
  std::vector<Field> columns;

  /// A top-level column, or null.
  const Field* Find(FieldId field) const;
  /// The position of a top-level column. Throws `kCorrupt` if there is none with this id.
  std::size_t PositionOf(FieldId field) const;
  const Field& Column(FieldId field) const { return columns[PositionOf(field)]; }
};

/// Numbers all fields, the outer ones first, and returns the last id used.
int AssignFieldIds(std::vector<Field>& fields, int last_id = 0);

void to_json(nlohmann::json& json, const Schema& schema);
void from_json(const nlohmann::json& json, Schema& schema);

}  // namespace mirrorlake::iceberg

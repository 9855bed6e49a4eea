#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace mirrorlake::catalog {

enum class ContentKind : std::uint8_t { kSchema, kTable, kView, kMacro, kTableMacro, kType };

/// Identifies a name. Case is ignored, and kinds that share a namespace in SQL, such as tables and views, share keys.
std::string KeyOf(ContentKind kind, std::string_view schema, std::string_view name);

/// What a commit holds under one name.
struct Content {
  ContentKind kind = ContentKind::kTable;
  std::string id;  ///< Stays the same through every change, CREATE OR REPLACE included.
  std::string schema;
  std::string name;        ///< Empty for a schema.
  std::string definition;  ///< For a table, its metadata file relative to the lake's folder; otherwise SQL.

  std::string Key() const { return KeyOf(kind, schema, name); }
  std::string FullName() const { return name.empty() ? schema : schema + "." + name; }
  bool operator==(const Content&) const = default;
};

using ContentPtr = std::shared_ptr<const Content>;

/// A schema is only its name, so two branches that each create it create the same one.
ContentPtr NewSchema(const std::string& name);

/// In lower case.
std::string_view NameOf(ContentKind kind);

}  // namespace mirrorlake::catalog

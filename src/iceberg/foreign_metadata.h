#pragma once

#include "iceberg/table_metadata.h"

/// The `metadata.json` of tables that other engines write.
namespace mirrorlake::iceberg {

/// The result has just one snapshot: the one with that id, or else the current one. An earlier one brings its columns.
TableMetadata ParseForeign(std::string_view text, const std::string& snapshot);

/// The table's `original`, with what has changed since.
nlohmann::json Amended(const TableMetadata& table);

/// Writers differ in whether they leave a field out or make it null.
void DropNulls(nlohmann::json& value);

/// Version 1 may leave out the fields' ids.
std::vector<PartitionField> SpecOf(const nlohmann::json& fields);

/// Gives ids to the columns of files that were written without.
struct NameMapping {
  std::vector<std::string> names;
  FieldId id{};
  std::vector<NameMapping> fields;

  /// The table's, as the fields of a mapping that has no name.
  static NameMapping Of(const TableMetadata& table);
  const NameMapping* Find(const std::string& name) const;
};

}  // namespace mirrorlake::iceberg

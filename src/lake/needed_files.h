#pragma once

#include <unordered_set>

#include "catalog/catalog.h"
#include "iceberg/table.h"

namespace mirrorlake::lake {

/// The files that some commits and materializations need. Of a table that cannot be read, all are.
class NeededFiles {
 public:
  NeededFiles(const Storage& storage, catalog::Catalog& catalog) : storage_(storage), catalog_(catalog) {}

  void AddCommits(const std::vector<catalog::ObjectId>& commits, std::vector<std::string>& notices);
  void AddMaterialization(const catalog::StoredMaterialization& stored);
  /// What it takes to tell how the tables of a commit differ from those that the materializations so far were built
  /// from.
  void AddChanges(const catalog::ObjectId& commit);

  /// `folder` is that of the file's table.
  bool Has(const Path& folder, const Path& file) const;
  bool HasAnyOf(const Path& folder) const { return folders_.contains(folder); }

 private:
  /// Null if it was added before. Throws if it cannot be read.
  iceberg::Table::Ptr AddVersion(const Path& metadata_file);

  const Storage& storage_;
  catalog::Catalog& catalog_;
  std::unordered_set<std::string> files_;
  std::unordered_set<std::string> folders_;
  std::unordered_set<std::string> whole_folders_;
  std::map<Path, std::set<Path>> inputs_;  ///< The metadata files that materializations were built from, by folder.
};

/// The folder of the table whose metadata file this is.
inline Path FolderOf(const Path& metadata_file) { return metadata_file.parent_path().parent_path(); }

}  // namespace mirrorlake::lake

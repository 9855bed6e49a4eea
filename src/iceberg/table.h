#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/staged_files.h"
#include "iceberg/manifest.h"

namespace mirrorlake::iceberg {

/// One version of a table, whose files lie in `<folder>/metadata` and `<folder>/data`. Immutable and thread-safe.
///
/// Iceberg's paths are absolute, but we find each file by its last two components under the folder where the table
/// is now. So a table that was moved or copied opens, and never touches the original.
class Table {
 public:
  /// Errors name the file at fault. `files` must outlive the table and all its later versions.
  static std::shared_ptr<const Table> Open(FileSystem& files, const Path& metadata_file);
  /// A table with no rows in a new folder under `parent`, not yet written. Sets the uuid and the location.
  static std::shared_ptr<const Table> Plan(FileSystem& files, StagedFiles& staged, const Path& parent,
                                           TableMetadata metadata);

  const TableMetadata& metadata() const { return metadata_; }
  const Path& metadata_file() const { return metadata_file_; }
  /// Differs between any two versions that hold different rows.
  const std::string& data_version() const { return data_version_; }
  std::int64_t rows() const { return Total("total-records"); }
  std::int64_t bytes() const { return Total("total-files-size"); }

  /// The live files in the order of their rows. The first call reads the manifests.
  const std::vector<const DataFile*>& DataFiles() const;
  Path Locate(std::string_view uri) const;
  std::string NewDataFileUri() const;

  /// Writes the next version, with these files and properties added. It counts only once a catalog points to it.
  std::shared_ptr<const Table> Append(StagedFiles& staged, std::vector<DataFile> added,
                                      const Properties& properties) const;

  Table(FileSystem& files, Path metadata_file, TableMetadata metadata);

 private:
  struct Manifest {
    ManifestFile entry;
    std::vector<DataFile> files;
  };
  /// Versions share the manifests that they have in common.
  struct Contents {
    std::vector<std::shared_ptr<const Manifest>> manifests;
    std::vector<const DataFile*> files;

    void Add(std::shared_ptr<const Manifest> manifest);
  };

  Path Folder() const { return metadata_file_.parent_path().parent_path(); }
  std::int64_t Total(const std::string& key) const;
  const Contents& Load() const;
  Snapshot NextSnapshot(const std::vector<DataFile>& added) const;
  Contents WriteManifests(StagedFiles& staged, const Snapshot& snapshot, std::vector<DataFile> added) const;

  FileSystem& files_;
  Path metadata_file_;
  TableMetadata metadata_;
  std::string data_version_;
  mutable std::mutex mutex_;
  mutable std::optional<Contents> contents_;
};

}  // namespace mirrorlake::iceberg

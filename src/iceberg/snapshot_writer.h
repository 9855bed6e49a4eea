#pragma once

#include <unordered_set>

#include "iceberg/table.h"

namespace mirrorlake::iceberg {

/// Writes the manifests and the manifest list of a table's next snapshot. It rewrites only the manifests that list a
/// removed file, and the small ones at the end.
class SnapshotWriter {
 public:
  /// `table` has the columns of the next version, and still the snapshots of the last.
  SnapshotWriter(FileSystem& files, StagedFiles& staged, Path folder, const TableMetadata& table,
                 const FileChanges& changes);

  Manifests WriteManifests(const Manifests& before);
  Snapshot WriteSnapshot(const Manifests& manifests);

 private:
  /// The new list of one kind of manifest.
  struct Run {
    bool has_deletes = false;
    bool loses_files = false;
    Manifests done;
    std::vector<DataFile> pending;
    std::vector<DataFile> removed;
  };

  void Carry(const std::shared_ptr<const Manifest>& manifest, Run& run);
  void Add(DataFile file, Run& run);
  void Flush(Run& run);
  void Count(const DataFile& file, bool is_added);

  FileSystem& files_;
  StagedFiles& staged_;
  Path folder_;
  const TableMetadata& table_;
  const FileChanges& changes_;
  std::unordered_set<std::string_view> removed_;
  Snapshot snapshot_;
  std::map<std::string, std::int64_t> counts_;
};

}  // namespace mirrorlake::iceberg

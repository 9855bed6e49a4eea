#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/staged_files.h"
#include "iceberg/manifest.h"

namespace mirrorlake::iceberg {

/// A manifest, which is read when its files are first asked for. Versions share those that they have in common.
class Manifest {
 public:
  Manifest(FileSystem& files, Path path, ManifestFile entry)
      : file_system_(files), path_(std::move(path)), entry_(std::move(entry)) {}
  /// One that was just written.
  Manifest(FileSystem& files, Path path, ManifestFile entry, std::vector<DataFile> listed);

  const Path& path() const { return path_; }
  const ManifestFile& entry() const { return entry_; }
  const std::vector<DataFile>& files() const { return Load().files; }
  /// Of all its files together.
  const Extent& extent() const { return Load().extent; }

 private:
  struct Contents {
    explicit Contents(std::vector<DataFile> listed);

    std::vector<DataFile> files;
    Extent extent;
  };

  const Contents& Load() const;

  FileSystem& file_system_;
  Path path_;
  ManifestFile entry_;
  mutable std::mutex mutex_;
  mutable std::optional<Contents> contents_;
};

using Manifests = std::vector<std::shared_ptr<const Manifest>>;
/// They point into a table's manifests.
using Files = std::vector<const DataFile*>;

/// A data file, and the id of its first row. Rows are numbered through the table, deleted ones too.
struct PlacedFile {
  const DataFile* file = nullptr;
  std::int64_t first_row = 0;
};

/// What a snapshot does to its parent's files.
struct FileChanges {
  std::vector<DataFile> added;
  Files removed;
  /// Data files that take the place of a removed one, by its path, so that rows keep their order.
  std::map<std::string, std::vector<DataFile>> successors;
  bool keeps_rows = false;  ///< The same rows are only stored in another way.
  bool packs_manifests = false;
  std::optional<Snapshot> of_client;  ///< Another engine's, whose id and summary it takes.

  bool IsEmpty() const { return added.empty() && removed.empty() && !packs_manifests && !of_client; }
};

/// One version of a table, whose files lie in `<folder>/metadata` and `<folder>/data`. Immutable and thread-safe.
///
/// Iceberg's paths are absolute, but we find each file by the end of its path, under the folder where the table
/// is now. So a table that was moved or copied opens, and never touches the original. The files of a foreign table are
/// where its metadata says.
class Table {
 public:
  using Ptr = std::shared_ptr<const Table>;

  /// Errors name the file at fault. `files` must outlive the table and all its later versions. What another version,
  /// the `relative`, has read of their common manifests is not read again.
  static Ptr Open(FileSystem& files, const Path& metadata_file, const Table* relative = nullptr);
  /// The same for a foreign table of version 1 or 2. `uri` may be from `AtSnapshot`.
  static Ptr OpenForeign(FileSystem& files, const std::string& uri, const Table* relative = nullptr);
  /// A table with no rows in a new folder under `parent`, not yet written. Sets the uuid and the location.
  static Ptr Plan(FileSystem& files, StagedFiles& staged, const Path& parent, TableMetadata metadata);

  const TableMetadata& metadata() const { return metadata_; }
  const Path& metadata_file() const { return metadata_file_; }
  FileSystem& file_system() const { return files_; }
  bool is_foreign() const { return metadata_.is_foreign; }
  Path Folder() const;
  /// Differs between any two versions whose rows differ in the columns that both have. A compaction keeps it.
  const std::string& data_version() const { return data_version_; }
  /// Of a foreign table it is an estimate.
  std::int64_t rows() const { return std::max<std::int64_t>(stored_rows_ - deleted_rows_, 0); }
  std::int64_t MostRows() const { return is_foreign() ? stored_rows_ : rows(); }
  /// With the deleted ones that data files still hold.
  std::int64_t stored_rows() const { return stored_rows_; }
  std::int64_t bytes() const;

  /// Those of data files come in the order of their rows. The first call reads the manifest list.
  const Manifests& manifests() const;
  /// In the order of their rows. Reads all manifests.
  Files DataFiles() const;
  PlacedFile FileOfRow(std::int64_t row) const;
  /// In our own tables, no two of them list the same row.
  std::span<const DataFile* const> DeletesOf(const DataFile& data) const;
  /// Of all data files together. It reads no manifest, unless another engine wrote this version.
  const Extent& extent() const;
  Path Locate(std::string_view uri) const;
  /// The manifest list and the manifests.
  std::vector<Path> Listings() const;
  /// When it first had other rows than that data version, if its snapshots still tell.
  std::optional<std::int64_t> ChangedAfter(std::string_view data_version) const;
  /// A table with the files of another of its manifest lists. It is only for listing them.
  Ptr WithFilesOf(const std::string& manifest_list) const;

  /// Writes the version that has this metadata and, in a new snapshot, these changes. It counts only once a catalog
  /// points to it.
  Ptr Next(StagedFiles& staged, TableMetadata next, const FileChanges& changes = {}) const;
  /// Writes the version that has the columns of this one, and the snapshot and the layout of an earlier one.
  Ptr RolledBackTo(StagedFiles& staged, const Table& earlier) const;

  Table(FileSystem& files, Path metadata_file, TableMetadata metadata);
  /// Before it is shared. See `Open`.
  void Inherit(const Table* relative);

 private:
  std::shared_ptr<Table> Write(StagedFiles& staged, TableMetadata next) const;

  FileSystem& files_;
  Path metadata_file_;
  TableMetadata metadata_;
  std::string data_version_;
  std::int64_t stored_rows_;
  std::int64_t deleted_rows_;

  mutable std::recursive_mutex mutex_;
  mutable Manifests inherited_;  ///< A relative's, until the list tells which of them are ours too.
  mutable std::optional<Manifests> manifests_;
  mutable std::optional<std::unordered_map<std::string_view, Files>> deletes_;
  mutable std::optional<Extent> extent_;
};

std::string UriOf(const Path& path);

/// Names a foreign table's metadata file, together with the snapshot to read in place of its current one.
std::string AtSnapshot(const std::string& uri, const std::string& snapshot);
std::string WithoutSnapshot(const std::string& uri);

}  // namespace mirrorlake::iceberg

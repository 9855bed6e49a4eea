#pragma once

#include <optional>
#include <string>
#include <vector>

#include "iceberg/metrics.h"
#include "iceberg/table_metadata.h"

namespace mirrorlake::iceberg {

/// The columns of a position delete file.
const Schema& DeleteFileSchema();

/// One value for each partition field; an absent one is NULL.
using Partition = std::vector<std::optional<Scalar>>;

using PartitionSpec = std::vector<PartitionField>;

/// A file of rows, or one that tells which rows of such files are deleted.
struct DataFile : Extent {
  enum class Content : std::uint8_t { kRows, kPositionDeletes, kEqualityDeletes };

  std::string path;
  std::string deletes_from;  ///< Of a delete file that is for one data file, the path of that. Ours all are.
  Partition partition;
  std::int64_t bytes = 0;
  /// The commit that added the file. Zero until it is committed.
  SnapshotId snapshot{};
  std::int64_t sequence_number = 0;

  Content content = Content::kRows;
  std::vector<FieldId> equality_ids;
  /// Of a file that was read from a manifest, the spec that its partition is by.
  int spec_id = 0;
  std::shared_ptr<const PartitionSpec> spec;

  /// The same for the files of one partition, even if that is NaN.
  std::string PartitionKey() const;
  bool IsDeletes() const { return content != Content::kRows; }
  bool IsSharedDeletes() const { return IsDeletes() && deletes_from.empty(); }
  const std::string& DataPath() const { return IsDeletes() ? deletes_from : path; }
};

struct PartitionSummary {
  bool contains_null = false;
  bool contains_nan = false;
  std::optional<std::string> lower;
  std::optional<std::string> upper;
};

/// An entry of a manifest list.
struct ManifestFile {
  std::string path;
  std::int64_t bytes = 0;
  bool has_deletes = false;  ///< Delete files and data files never share a manifest.
  SnapshotId snapshot{};
  std::int64_t sequence_number = 0;
  std::int64_t min_sequence_number = 0;
  std::int64_t added_files = 0;
  std::int64_t existing_files = 0;
  std::int64_t removed_files = 0;
  std::int64_t added_rows = 0;
  std::int64_t existing_rows = 0;
  std::int64_t removed_rows = 0;
  std::vector<PartitionSummary> partitions;
  int spec_id = 0;
  bool has_counts = true;  ///< Version 1 did not require them.

  std::int64_t files() const { return added_files + existing_files; }
  std::int64_t rows() const { return added_rows + existing_rows; }
};

/// Encodes a manifest that `snapshot` adds, and completes `entry`, all but its path and its kind.
std::string WriteManifest(const TableMetadata& table, const Snapshot& snapshot, const std::vector<DataFile>& files,
                          const std::vector<DataFile>& removed, ManifestFile& entry);
/// The live files. It goes by the schema that the manifest was written with, so the result serves all versions.
std::vector<DataFile> ReadManifest(const ManifestFile& entry, std::string_view bytes);

std::string WriteManifestList(const Snapshot& snapshot, const std::vector<ManifestFile>& manifests);
std::vector<ManifestFile> ReadManifestList(std::string_view bytes);

}  // namespace mirrorlake::iceberg

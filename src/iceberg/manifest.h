#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/scalar.h"
#include "iceberg/table_metadata.h"

namespace mirrorlake::iceberg {

/// What is known of one column in a file or a block. What is absent is unknown.
struct ColumnMetrics {
  std::optional<std::int64_t> null_count;
  std::optional<std::int64_t> nan_count;
  std::optional<Scalar> lower;  ///< Bounds leave out NULL and NaN.
  std::optional<Scalar> upper;
};

/// One value for each partition field; an absent one is NULL.
using Partition = std::vector<std::optional<Scalar>>;

struct DataFile {
  std::string path;
  Partition partition;
  std::int64_t rows = 0;
  std::int64_t bytes = 0;
  std::map<FieldId, ColumnMetrics> metrics;
  /// The commit that added the file. Zero until it is committed.
  SnapshotId snapshot{};
  std::int64_t sequence_number = 0;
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
  SnapshotId snapshot{};
  std::int64_t sequence_number = 0;
  std::int64_t min_sequence_number = 0;
  std::int64_t added_files = 0;
  std::int64_t existing_files = 0;
  std::int64_t added_rows = 0;
  std::int64_t existing_rows = 0;
  std::vector<PartitionSummary> partitions;

  std::int64_t files() const { return added_files + existing_files; }
};

/// Encodes a manifest that `snapshot` adds, and completes `entry`, all but its path.
std::string WriteManifest(const TableMetadata& table, const Snapshot& snapshot, const std::vector<DataFile>& files,
                          ManifestFile& entry);
std::vector<DataFile> ReadManifest(const TableMetadata& table, const ManifestFile& entry, std::string_view bytes);

std::string WriteManifestList(const Snapshot& snapshot, const std::vector<ManifestFile>& manifests);
std::vector<ManifestFile> ReadManifestList(std::string_view bytes);

}  // namespace mirrorlake::iceberg

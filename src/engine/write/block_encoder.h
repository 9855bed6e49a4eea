#pragma once

#include <mutex>

#include "engine/table/lake_table.h"

namespace duckdb_parquet {
class RowGroup;
}

namespace mirrorlake::engine {

/// A block that is encoded and compressed, and can go into any file of its table.
struct EncodedBlock {
  string bytes;
  std::shared_ptr<duckdb_parquet::RowGroup> row_group;  ///< Its offsets are in `bytes`.
  iceberg::Partition partition;
  idx_t rows = 0;
  /// By column. Parquet's statistics say nothing once there is a NaN.
  std::map<idx_t, iceberg::ColumnMetrics> floats;
};

/// Does the costly part of writing, on any number of threads at once.
class BlockEncoder {
 public:
  BlockEncoder(ClientContext& context, const LakeTable& table);
  BlockEncoder(const BlockEncoder&) = delete;
  BlockEncoder& operator=(const BlockEncoder&) = delete;
  ~BlockEncoder();

  /// The rows start with the table's columns, in their stored types.
  EncodedBlock Encode(const ColumnDataCollection& rows, iceberg::Partition partition) const;

 private:
  class Worker;

  ClientContext& context_;
  const LakeTable& table_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace mirrorlake::engine

#pragma once

#include "engine/table/lake_table.h"

namespace duckdb {
struct PreparedRowGroup;
}

namespace mirrorlake::engine {

/// A block that is encoded and compressed, and can go into any file of its table.
struct EncodedBlock {
  std::shared_ptr<PreparedRowGroup> row_group;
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
  struct Columns;

  std::unique_ptr<Columns> usual_;
  std::unique_ptr<Columns> plain_;
};

}  // namespace mirrorlake::engine

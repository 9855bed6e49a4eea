#pragma once

#include "base/file_system.h"
#include "engine/table/lake_table.h"

namespace duckdb {
class ParquetWriter;
struct PreparedRowGroup;
}  // namespace duckdb

namespace mirrorlake::engine {

/// A block that is encoded and compressed, and can go into any file of its table.
struct EncodedBlock {
  std::shared_ptr<PreparedRowGroup> row_group;
  iceberg::Partition partition;
};

/// Does the costly part of writing, on any number of threads at once.
class BlockEncoder {
 public:
  BlockEncoder(ClientContext& context, const LakeTable& table);
  BlockEncoder(const BlockEncoder&) = delete;
  BlockEncoder& operator=(const BlockEncoder&) = delete;
  ~BlockEncoder();

  /// The rows have the table's stored types.
  EncodedBlock Encode(ColumnDataCollection& rows, iceberg::Partition partition);

 private:
  std::unique_ptr<duckdb::FileSystem> nowhere_;
  std::unique_ptr<ParquetWriter> writer_;
};

/// One data file of one partition, as it is being written.
class ParquetFile {
 public:
  ParquetFile(ClientContext& context, const LakeTable& table, FileSystem& files, iceberg::Partition partition);
  ParquetFile(const ParquetFile&) = delete;
  ParquetFile& operator=(const ParquetFile&) = delete;
  ~ParquetFile();

  void Append(const EncodedBlock& block);
  /// Makes the file durable.
  iceberg::DataFile Finish();

  const iceberg::Partition& partition() const { return entry_.partition; }
  idx_t blocks() const;

 private:
  const LakeTable& table_;
  iceberg::DataFile entry_;
  std::unique_ptr<FileWriter> file_;
  std::unique_ptr<duckdb::FileSystem> adapter_;
  std::unique_ptr<ParquetWriter> writer_;
};

}  // namespace mirrorlake::engine

#pragma once

#include <mutex>

#include "engine/write/parquet_file.h"

namespace mirrorlake::engine {

/// Turns batches of rows into data files. The rows have the table's stored types, then the keys of their partition,
/// by which they are sorted.
class TableWriter {
 public:
  struct Batch {
    std::vector<EncodedBlock> blocks;
    std::vector<ColumnSketch> sketches;
  };

  /// A file ends at `file_bytes`, if it is not full of blocks before that.
  TableWriter(ClientContext& context, TablePtr table, StagedFiles& staged, int64_t file_bytes);

  /// How many rows a batch should have, as each becomes one block unless it spans partitions.
  static idx_t BlockRows(const LakeTable& table);

  static idx_t FileRows(const LakeTable& table);

  /// However few rows that is, a block of more bytes than this would be too much to read at once.
  static constexpr idx_t kBlockBytes = idx_t{32} << 20U;

  /// Thread-safe, and the bulk of the work.
  Batch Prepare(ColumnDataCollection& rows);
  /// Thread-safe. Rows are stored in the order of these calls.
  void Write(const Batch& batch);
  RowChanges Finish();

 private:
  void EncodeInRuns(ColumnDataCollection& rows, Batch& batch);
  void FinishFile();

  ClientContext& context_;
  TablePtr table_;
  StagedFiles& staged_;
  int64_t file_bytes_;
  BlockEncoder encoder_;
  std::mutex mutex_;
  std::unique_ptr<ParquetFile> file_;
  RowChanges written_;
};

}  // namespace mirrorlake::engine

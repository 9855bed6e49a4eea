#pragma once

#include "engine/scan/block_column.h"
#include "engine/table/lake_table.h"
#include "iceberg/deletes.h"

namespace duckdb {
class ParquetFileMetadataCache;
}

namespace mirrorlake::engine {

/// A data file's footer, and what it tells of each block.
struct FileIndex final : ObjectCacheEntry {
  struct Block {
    int64_t first_row = 0;
    int64_t rows = 0;
    std::vector<iceberg::ColumnMetrics> metrics;
  };

  string path;
  shared_ptr<ParquetFileMetadataCache> footer;
  std::vector<Block> blocks;
  /// By column of the table, its position in the file. One that was added later has none.
  std::vector<std::optional<idx_t>> positions;
  idx_t bytes = 0;

  static string ObjectType() { return "mirrorlake_footer"; }
  string GetObjectType() override { return ObjectType(); }
  optional_idx GetEstimatedCacheMemory() const override { return bytes; }
};

/// The rows of a data file that its delete files list.
struct DeletedRows final : ObjectCacheEntry {
  iceberg::Positions positions;

  static string ObjectType() { return "mirrorlake_deleted_rows"; }
  string GetObjectType() override { return ObjectType(); }
  optional_idx GetEstimatedCacheMemory() const override { return sizeof(*this) + (positions.size() * sizeof(int64_t)); }
};

/// Reads a table's files for one thread, through the cache that all share. Files never change, so nothing in the
/// cache is ever stale. A file that cannot be read is an `IOException` that names it.
class BlockReader {
 public:
  BlockReader(ClientContext& context, const LakeTable& table);
  BlockReader(const BlockReader&) = delete;
  BlockReader& operator=(const BlockReader&) = delete;
  ~BlockReader();

  shared_ptr<FileIndex> Index(const iceberg::DataFile& file);
  shared_ptr<BlockColumn> Column(const FileIndex& file, idx_t block, const ColumnIndex& wanted);
  shared_ptr<DeletedRows> Deleted(std::span<const iceberg::DataFile* const> deletes);

 private:
  struct OpenFile;

  shared_ptr<FileIndex> ReadIndex(const string& path, const iceberg::DataFile& file);
  shared_ptr<BlockColumn> Decode(const FileIndex& file, idx_t block, const ColumnIndex& wanted);
  shared_ptr<BlockColumn> Unstored(idx_t rows, const ColumnIndex& wanted) const;
  void Offer(const string& key, shared_ptr<ObjectCacheEntry> entry);

  ClientContext& context_;
  const LakeTable& table_;
  ObjectCache& cache_;
  std::unique_ptr<OpenFile> open_;
  idx_t offers_when_full_ = 0;
};

}  // namespace mirrorlake::engine

#pragma once

#include <mutex>

#include "engine/scan/block_column.h"
#include "engine/table/lake_table.h"
#include "iceberg/deletes.h"

namespace duckdb {
class ParquetFileMetadataCache;
}

namespace mirrorlake::engine {

/// What a data file's footer tells of each block. DuckDB's own form of it would take five times the memory.
struct FileIndex final : ObjectCacheEntry {
  /// Where one leaf column of a block is, and what reading it takes.
  struct Chunk {
    int64_t dictionary_offset = 0;  ///< Zero if there is none.
    int64_t data_offset = 0;
    int64_t bytes = 0;
    int64_t values = 0;
    int codec = 0;
  };

  struct Block {
    int64_t first_row = 0;
    int64_t rows = 0;
    std::vector<iceberg::ColumnMetrics> metrics;  ///< By column of the table.
    std::vector<Chunk> chunks;
  };

  /// Of a column in the file.
  struct Place {
    idx_t position = 0;
    idx_t first_leaf = 0;
    idx_t end_leaf = 0;
  };

  FileIndex(ClientContext& context, const LakeTable& table, const iceberg::DataFile& file);
  /// An *excerpt*: some rows of a file, as a file of their own. Few scattered rows are then as quick to scan again as
  /// any others, and take little room in the cache.
  FileIndex(shared_ptr<FileIndex> file, iceberg::Positions rows, string name);

  /// A short cut to the whole columns that the cache has. With small blocks, looking each up there takes a tenth of a
  /// scan's time. Thread-safe.
  shared_ptr<BlockColumn> Recall(idx_t block, idx_t column) const;
  void Note(idx_t block, idx_t column, const shared_ptr<BlockColumn>& values) const;

  static string ObjectType() { return "mirrorlake_footer"; }
  string GetObjectType() override { return ObjectType(); }
  optional_idx GetEstimatedCacheMemory() const override { return bytes_; }

  string path;
  bool is_foreign = false;                      ///< Another engine may have written it.
  shared_ptr<ParquetFileMetadataCache> schema;  ///< The footer without its row groups.
  std::vector<Block> blocks;
  /// By column of the table. One that was added later has none.
  std::vector<std::optional<Place>> places;
  /// For those without a place, the value of all rows, unless it is the column's initial one.
  std::map<idx_t, Value> fillers;
  // Of an excerpt.
  shared_ptr<FileIndex> whole;
  iceberg::Positions positions;

 private:
  idx_t bytes_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<weak_ptr<BlockColumn>> cached_;
};

}  // namespace mirrorlake::engine

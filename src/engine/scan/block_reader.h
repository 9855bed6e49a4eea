#pragma once

#include "engine/scan/column_decoder.h"
#include "iceberg/delta.h"

namespace mirrorlake::engine {

/// What a reader offers to the cache.
enum class Caching : uint8_t { kAll, kAllButColumns, kNone };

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
  BlockReader(ClientContext& context, const LakeTable& table, Caching caching = Caching::kAll);
  /// Takes a file out of the cache. Fields of structs stay until they are evicted.
  static void Forget(ObjectCache& cache, const iceberg::DataFile& file);

  shared_ptr<FileIndex> Index(const iceberg::DataFile& file);
  /// Of a slice that has `only`.
  shared_ptr<FileIndex> Excerpt(const iceberg::Slice& slice);
  /// Whether an earlier scan has made it.
  bool HasExcerpt(const iceberg::Slice& slice) const;
  shared_ptr<BlockColumn> Column(const FileIndex& file, idx_t block, const ColumnIndex& wanted);
  shared_ptr<DeletedRows> Deleted(const iceberg::DataFile& data, std::span<const iceberg::DataFile* const> deletes);
  /// False if the cache has no room for it.
  bool Offer(const string& key, shared_ptr<ObjectCacheEntry> entry);

 private:
  shared_ptr<BlockColumn> Decode(const FileIndex& file, idx_t block, const ColumnIndex& wanted);
  shared_ptr<BlockColumn> Pick(const FileIndex& excerpt, idx_t block, const ColumnIndex& wanted);
  string KeyOf(const iceberg::Slice& slice) const;
  shared_ptr<BlockColumn> Unstored(const FileIndex& file, idx_t block, const ColumnIndex& wanted) const;

  ClientContext& context_;
  const LakeTable& table_;
  ObjectCache& cache_;
  Caching caching_;
  std::optional<ColumnDecoder> decoder_;
  idx_t look_ups_ = 0;
  idx_t offers_when_full_ = 0;
};

}  // namespace mirrorlake::engine

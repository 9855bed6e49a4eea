#include "engine/scan/block_reader.h"

#include <duckdb/storage/buffer_manager.hpp>

#include "base/text.h"
#include "engine/scan/deleted_rows.h"

namespace mirrorlake::engine {
namespace {

/// The cache may take this share of the memory limit. DuckDB evicts from it when queries need more than the rest.
constexpr idx_t kCacheShareDivisor = 2;
/// A full cache admits one entry in so many, or a scan of more than it holds would evict all that it is about to need.
constexpr idx_t kAdmittedWhenFull = 16;
/// A prime, so that it is not always the same column.
constexpr idx_t kTouchedOneIn = 17;

template <class Read>
auto NamingFile(const string& path, const Read& read) {
  try {
    return read();
  } catch (const std::exception& failure) {
    const ErrorData error(failure);
    if (error.Type() == ExceptionType::OUT_OF_MEMORY || error.Type() == ExceptionType::INTERRUPT) throw;
    // Damage can also trip DuckDB's internal checks, which would shut the database down.
    throw IOException("Cannot read %s: %s", path, error.RawMessage());
  }
}

string ColumnKey(const FileIndex& file, idx_t block, uint64_t shape, const string& parts = {}) {
  return std::format("{}#{}#{}{}", file.path, block, shape, parts);
}

/// What the cache has been offered of one data file, in any version of its table. Thread-safe.
class FileEntries final : public ObjectCacheEntry {
 public:
  static string KeyOf(const iceberg::DataFile& file) { return "*" + file.path; }

  /// An index stands for its whole columns too.
  static void Note(ObjectCache& cache, const LakeTable& table, const iceberg::DataFile& file, const string& key) {
    std::vector<uint64_t> shapes(table.fields().size());
    for (idx_t column = 0; column < shapes.size(); ++column) shapes[column] = table.ShapeOf(column);
    const shared_ptr<FileEntries> entries = cache.GetOrCreate<FileEntries>(KeyOf(file));
    const std::scoped_lock lock(entries->mutex_);
    entries->column_shapes_[key] = std::move(shapes);
  }

  void DeleteFrom(ObjectCache& cache) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, shapes] : column_shapes_) {
      const shared_ptr<FileIndex> index = cache.Get<FileIndex>(key);
      for (idx_t block = 0; index && block < index->blocks.size(); ++block) {
        for (idx_t column = 0; column < shapes.size(); ++column) {
          if (index->Recall(block, column)) cache.Delete(ColumnKey(*index, block, shapes[column]));
        }
      }
      cache.Delete(key);
    }
  }

  static string ObjectType() { return "mirrorlake_entries"; }
  string GetObjectType() override { return ObjectType(); }
  optional_idx GetEstimatedCacheMemory() const override { return kUsualBytes; }

 private:
  static constexpr idx_t kUsualBytes = 1024;

  std::mutex mutex_;
  std::map<string, std::vector<uint64_t>> column_shapes_;  ///< By key.
};

}  // namespace

void BlockReader::Forget(ObjectCache& cache, const iceberg::DataFile& file) {
  if (const auto entries = cache.Get<FileEntries>(FileEntries::KeyOf(file))) entries->DeleteFrom(cache);
  cache.Delete(FileEntries::KeyOf(file));
}

BlockReader::BlockReader(ClientContext& context, const LakeTable& table, Caching caching)
    : context_(context), table_(table), cache_(ObjectCache::GetObjectCache(context)), caching_(caching) {}

shared_ptr<FileIndex> BlockReader::Index(const iceberg::DataFile& file) {
  const string key = std::format("#{}#{}", file.path, table_.shape());
  shared_ptr<FileIndex> index = cache_.Get<FileIndex>(key);
  if (index) return index;
  index = NamingFile(table_.iceberg().Locate(file.path),
                     [&] { return make_shared_ptr<FileIndex>(context_, table_, file); });
  if (Offer(key, index)) FileEntries::Note(cache_, table_, file, key);
  return index;
}

string BlockReader::KeyOf(const iceberg::Slice& slice) const {
  Digester digester;
  digester.Add(table_.shape()).Add(slice.file->path).Add(slice.only.size());
  for (const iceberg::Files* deletes : {&slice.only, &slice.except}) {
    for (const iceberg::DataFile* file : *deletes) digester.Add(file->path);
  }
  return "the deleted rows " + digester.Finish().Hex();
}

bool BlockReader::HasExcerpt(const iceberg::Slice& slice) const {
  return cache_.Get<FileIndex>(KeyOf(slice)) != nullptr;
}

shared_ptr<FileIndex> BlockReader::Excerpt(const iceberg::Slice& slice) {
  const string key = KeyOf(slice);
  shared_ptr<FileIndex> index = cache_.Get<FileIndex>(key);
  if (index) return index;
  iceberg::Positions rows;
  std::ranges::set_difference(Deleted(*slice.file, slice.only)->positions,
                              Deleted(*slice.file, slice.except)->positions, std::back_inserter(rows));
  if (!rows.empty() && (rows.front() < 0 || rows.back() >= slice.file->rows))
    throw IOException("Cannot read %s: it lists rows that its data file lacks", slice.only.front()->path);
  index = make_shared_ptr<FileIndex>(Index(*slice.file), std::move(rows), key);
  if (Offer(key, index)) FileEntries::Note(cache_, table_, *slice.file, key);
  return index;
}

shared_ptr<BlockColumn> BlockReader::Column(const FileIndex& file, idx_t block, const ColumnIndex& wanted) {
  const idx_t column = wanted.GetPrimaryIndex();
  const bool is_whole = !wanted.HasChildren();
  // The short cut does not tell the cache what is in use, so now and then it is not taken.
  shared_ptr<BlockColumn> values = is_whole && look_ups_++ % kTouchedOneIn != 0 ? file.Recall(block, column) : nullptr;
  if (values) return values;
  const string key = ColumnKey(file, block, table_.ShapeOf(column), PartsOf(wanted));
  values = cache_.Get<BlockColumn>(key);
  if (!values) {
    values = NamingFile(file.path, [&] { return Decode(file, block, wanted); });
    if (caching_ == Caching::kAll) Offer(key, values);
  }
  if (is_whole) file.Note(block, column, values);
  return values;
}

shared_ptr<DeletedRows> BlockReader::Deleted(const iceberg::DataFile& data,
                                             std::span<const iceberg::DataFile* const> deletes) {
  const string key = std::format("-{}-{}", data.path, Join(deletes, "-", &iceberg::DataFile::path));
  shared_ptr<DeletedRows> deleted = cache_.Get<DeletedRows>(key);
  if (deleted) return deleted;
  deleted = make_shared_ptr<DeletedRows>();
  iceberg::Positions& positions = deleted->positions;
  for (const iceberg::DataFile* file : deletes) {
    const auto earlier = std::ssize(positions);
    std::ranges::copy(RowsDeletedBy(context_, table_, data, *file), std::back_inserter(positions));
    std::ranges::inplace_merge(positions, positions.begin() + earlier);
  }
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  if (Offer(key, deleted)) FileEntries::Note(cache_, table_, data, key);
  return deleted;
}

shared_ptr<BlockColumn> BlockReader::Decode(const FileIndex& file, idx_t block, const ColumnIndex& wanted) {
  const idx_t column = wanted.GetPrimaryIndex();
  if (!file.places[column]) return Unstored(file, block, wanted);
  if (file.whole) return Pick(file, block, wanted);
  if (!decoder_ || decoder_->path() != file.path) decoder_.emplace(context_, file);
  return decoder_->Decode(file, block, wanted, table_.types()[column]);
}

shared_ptr<BlockColumn> BlockReader::Pick(const FileIndex& excerpt, idx_t block, const ColumnIndex& wanted) {
  const auto rows = static_cast<idx_t>(excerpt.blocks[block].rows);
  const auto positions =
      std::span(excerpt.positions).subspan(static_cast<idx_t>(excerpt.blocks[block].first_row), rows);
  const std::vector<FileIndex::Block>& blocks = excerpt.whole->blocks;
  Vector values(table_.types()[wanted.GetPrimaryIndex()], rows);
  std::vector<uint32_t> list(STANDARD_VECTOR_SIZE + kRowSlack);
  for (idx_t done = 0, count = 0; done < rows; done += count) {
    const auto home = std::ranges::upper_bound(blocks, positions[done], {}, &FileIndex::Block::first_row) - 1;
    const idx_t most = std::min<idx_t>(STANDARD_VECTOR_SIZE, rows - done);
    for (count = 0; count < most && positions[done + count] < home->first_row + home->rows; ++count)
      list[count] = static_cast<uint32_t>(positions[done + count] - home->first_row);
    Vector part(values.GetType());
    const shared_ptr<BlockColumn> all = Column(*excerpt.whole, static_cast<idx_t>(home - blocks.begin()), wanted);
    all->Gather({.list = list.data(), .count = count}, part);
    VectorOperations::Copy(part, values, count, 0, done);
  }
  return make_shared_ptr<BlockColumn>(std::move(values), rows, wanted);
}

shared_ptr<BlockColumn> BlockReader::Unstored(const FileIndex& file, idx_t block, const ColumnIndex& wanted) const {
  const idx_t column = wanted.GetPrimaryIndex();
  const auto rows = static_cast<idx_t>(file.blocks[block].rows);
  Vector initial(file.fillers.contains(column) ? file.fillers.at(column) : table_.InitialValue(column));
  if (initial.GetType().InternalType() == PhysicalType::VARCHAR)
    return make_shared_ptr<BlockColumn>(initial, std::vector<uint32_t>(rows));
  Vector values(initial.GetType(), rows);
  for (idx_t first = 0; first < rows; first += STANDARD_VECTOR_SIZE)
    VectorOperations::Copy(initial, values, std::min<idx_t>(STANDARD_VECTOR_SIZE, rows - first), 0, first);
  return make_shared_ptr<BlockColumn>(std::move(values), rows, wanted);
}

bool BlockReader::Offer(const string& key, shared_ptr<ObjectCacheEntry> entry) {
  const idx_t budget = BufferManager::GetBufferManager(context_).GetMaxMemory() / kCacheShareDivisor;
  const idx_t bytes = entry->GetEstimatedCacheMemory().GetIndex();
  if (bytes > budget || caching_ == Caching::kNone) return false;
  if (const idx_t wanted = cache_.GetCurrentMemory() + bytes; wanted > budget) {
    if (offers_when_full_++ % kAdmittedWhenFull != 0) return false;
    cache_.EvictToReduceMemory(wanted - budget);
  }
  cache_.Put(key, std::move(entry));
  return true;
}

}  // namespace mirrorlake::engine

#include "engine/scan/block_reader.h"

#include <duckdb/storage/buffer_manager.hpp>
#include <parquet_reader.hpp>

#include "base/text.h"
#include "engine/common/stored_types.h"
#include "engine/table/parquet_metrics.h"

namespace mirrorlake::engine {
namespace {

/// The cache may take this share of the memory limit. DuckDB evicts from it when queries need more than the rest.
constexpr idx_t kCacheShareDivisor = 2;
/// A full cache admits one entry in so many, or a scan of more than it holds would evict all that it is about to need.
constexpr idx_t kAdmittedWhenFull = 16;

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

/// Spells out which fields of a struct are wanted, if not all.
string PartsOf(const ColumnIndex& wanted) {
  string parts;
  for (const ColumnIndex& part : wanted.GetChildIndexes())
    parts += std::format("({}{})", part.GetPrimaryIndex(), PartsOf(part));
  return parts;
}

/// Collects a column's chunks. While they all point into one dictionary, only the positions are kept.
class ColumnBuilder {
 public:
  ColumnBuilder(const LogicalType& type, idx_t rows) : type_(type), rows_(rows) {}

  void Add(Vector& chunk, idx_t count) {
    if (filled_ + count > rows_) throw IOException("a row group has too many rows");
    if (!flat_ && IsInDictionary(chunk)) {
      const sel_t* positions = DictionaryVector::SelVector(chunk).data();
      positions_.reserve(rows_);
      positions_.insert(positions_.end(), positions, positions + count);
    } else {
      VectorOperations::Copy(chunk, Flat(), count, 0, filled_);
    }
    filled_ += count;
  }

  shared_ptr<BlockColumn> Finish(const ColumnIndex& wanted) {
    if (filled_ != rows_ || rows_ == 0) throw IOException("a row group has too few rows");
    return flat_ ? make_shared_ptr<BlockColumn>(std::move(*flat_), rows_, wanted)
                 : make_shared_ptr<BlockColumn>(*dictionary_, positions_);
  }

 private:
  bool IsInDictionary(Vector& chunk) {
    if (type_.InternalType() != PhysicalType::VARCHAR || chunk.GetVectorType() != VectorType::DICTIONARY_VECTOR)
      return false;
    Vector& child = DictionaryVector::Child(chunk);
    if (!dictionary_) {
      dictionary_ = make_uniq<Vector>(type_, nullptr);
      dictionary_->Reinterpret(child);
    }
    return dictionary_->GetData() == child.GetData();
  }

  Vector& Flat() {
    if (flat_) return *flat_;
    flat_ = make_uniq<Vector>(type_, rows_);
    if (dictionary_) VectorOperations::Copy(*dictionary_, *flat_, SelectionVector(positions_.data()), filled_, 0, 0);
    return *flat_;
  }

  const LogicalType& type_;
  idx_t rows_;
  idx_t filled_ = 0;
  unique_ptr<Vector> dictionary_;
  std::vector<uint32_t> positions_;
  unique_ptr<Vector> flat_;
};

}  // namespace

struct BlockReader::OpenFile {
  OpenFile(ClientContext& context, const FileIndex& file) : reader(context, file.path, ParquetOptions(), file.footer) {}

  ParquetReader reader;
  ParquetReaderScanState state{};
};

BlockReader::BlockReader(ClientContext& context, const LakeTable& table)
    : context_(context), table_(table), cache_(ObjectCache::GetObjectCache(context)) {}

BlockReader::~BlockReader() = default;

shared_ptr<FileIndex> BlockReader::Index(const iceberg::DataFile& file) {
  const string key = std::format("#{}#{}", file.path, table_.shape());
  shared_ptr<FileIndex> index = cache_.Get<FileIndex>(key);
  if (index) return index;
  const string path = table_.iceberg().Locate(file.path);
  index = NamingFile(path, [&] { return ReadIndex(path, file); });
  Offer(key, index);
  return index;
}

shared_ptr<BlockColumn> BlockReader::Column(const FileIndex& file, idx_t block, const ColumnIndex& wanted) {
  const FieldId field = table_.fields()[wanted.GetPrimaryIndex()].id;
  // Versions of a table may read the same column with a type that was widened.
  const LogicalType& type = table_.types()[wanted.GetPrimaryIndex()];
  const int digits = type.id() == LogicalTypeId::DECIMAL ? duckdb::DecimalType::GetWidth(type) : 0;
  const string key = std::format("{}#{}#{}:{}:{}{}", file.path, block, static_cast<int>(field),
                                 static_cast<int>(type.id()), digits, PartsOf(wanted));
  shared_ptr<BlockColumn> values = cache_.Get<BlockColumn>(key);
  if (values) return values;
  values = NamingFile(file.path, [&] { return Decode(file, block, wanted); });
  Offer(key, values);
  return values;
}

shared_ptr<DeletedRows> BlockReader::Deleted(std::span<const iceberg::DataFile* const> deletes) {
  const string key = "-" + Join(deletes, "-", &iceberg::DataFile::path);
  shared_ptr<DeletedRows> deleted = cache_.Get<DeletedRows>(key);
  if (deleted) return deleted;
  deleted = make_shared_ptr<DeletedRows>();
  iceberg::Positions& positions = deleted->positions;
  const TablePtr list = table_.DeleteFileTable();
  BlockReader reader(context_, *list);
  for (const iceberg::DataFile* file : deletes) {
    const auto earlier = std::ssize(positions);
    const shared_ptr<FileIndex> index = reader.Index(*file);
    for (idx_t block = 0; block < index->blocks.size(); ++block) {
      const auto rows = static_cast<idx_t>(index->blocks[block].rows);
      const shared_ptr<BlockColumn> column = reader.Column(*index, block, ColumnIndex(1));
      for (idx_t first = 0; first < rows; first += STANDARD_VECTOR_SIZE) {
        Vector part(LogicalType::BIGINT);
        const idx_t count = std::min<idx_t>(STANDARD_VECTOR_SIZE, rows - first);
        column->Gather({.first = static_cast<uint32_t>(first), .count = count}, part);
        std::copy_n(FlatVector::GetData<int64_t>(part), count, std::back_inserter(positions));
      }
    }
    if (!std::is_sorted(positions.begin() + earlier, positions.end()))
      throw IOException("Cannot read %s: its positions are out of order", index->path);
    std::ranges::inplace_merge(positions, positions.begin() + earlier);
  }
  Offer(key, deleted);
  return deleted;
}

shared_ptr<FileIndex> BlockReader::ReadIndex(const string& path, const iceberg::DataFile& file) {
  const ParquetReader reader(context_, path, ParquetOptions());
  const std::map<FieldId, ParquetColumn> stored = ColumnsOf(*reader.GetFileMetadata());
  if (stored.size() != reader.columns.size()) throw IOException("its columns do not each have a field id");
  auto index = make_shared_ptr<FileIndex>();
  index->path = path;
  index->footer = reader.metadata;
  for (const iceberg::Field& field : table_.fields()) {
    const auto place = stored.find(field.id);
    if (place == stored.end() && file.metrics.contains(field.id)) throw IOException("it has no column %s", field.name);
    index->positions.push_back(place != stored.end() ? std::optional(place->second.position) : std::nullopt);
  }
  int64_t rows = 0;
  for (const duckdb_parquet::RowGroup& group : reader.GetFileMetadata()->row_groups) {
    index->blocks.push_back({rows, group.num_rows, MetricsOf(group, stored, table_.fields())});
    index->bytes += group.columns.size() * (sizeof(duckdb_parquet::ColumnChunk) + sizeof(iceberg::ColumnMetrics));
    rows += group.num_rows;
  }
  if (rows != file.rows) throw IOException("it has %d rows instead of %d", rows, file.rows);
  return index;
}

shared_ptr<BlockColumn> BlockReader::Decode(const FileIndex& file, idx_t block, const ColumnIndex& wanted) {
  const idx_t column = wanted.GetPrimaryIndex();
  const auto rows = static_cast<idx_t>(file.blocks[block].rows);
  if (!file.positions[column]) return Unstored(rows, wanted);
  const idx_t position = *file.positions[column];
  if (!open_ || open_->reader.file.path != file.path) open_ = std::make_unique<OpenFile>(context_, file);
  ParquetReader& reader = open_->reader;
  reader.column_ids = {};
  reader.column_ids.push_back(MultiFileLocalColumnId(position));
  reader.column_indexes = {ColumnIndex(position, wanted.GetChildIndexes())};
  reader.InitializeScan(context_, open_->state, {block});

  const LogicalType& type = table_.types()[column];
  DataChunk chunk;
  chunk.Initialize(Allocator::DefaultAllocator(), {reader.columns[position].type});
  ColumnBuilder builder(type, rows);
  while (reader.Scan(context_, open_->state, chunk).GetResultType() != AsyncResultType::FINISHED) {
    if (chunk.size() == 0) continue;
    if (chunk.data[0].GetType() == type) {
      builder.Add(chunk.data[0], chunk.size());
      continue;
    }
    Vector converted(type);
    LoadValues(context_, chunk.data[0], converted, chunk.size());
    builder.Add(converted, chunk.size());
  }
  return builder.Finish(wanted);
}

shared_ptr<BlockColumn> BlockReader::Unstored(idx_t rows, const ColumnIndex& wanted) const {
  Vector initial(table_.InitialValue(wanted.GetPrimaryIndex()));
  if (initial.GetType().InternalType() == PhysicalType::VARCHAR)
    return make_shared_ptr<BlockColumn>(initial, std::vector<uint32_t>(rows));
  Vector values(initial.GetType(), rows);
  for (idx_t first = 0; first < rows; first += STANDARD_VECTOR_SIZE)
    VectorOperations::Copy(initial, values, std::min<idx_t>(STANDARD_VECTOR_SIZE, rows - first), 0, first);
  return make_shared_ptr<BlockColumn>(std::move(values), rows, wanted);
}

void BlockReader::Offer(const string& key, shared_ptr<ObjectCacheEntry> entry) {
  const idx_t budget = BufferManager::GetBufferManager(context_).GetMaxMemory() / kCacheShareDivisor;
  const idx_t bytes = entry->GetEstimatedCacheMemory().GetIndex();
  if (bytes > budget) return;
  if (const idx_t wanted = cache_.GetCurrentMemory() + bytes; wanted > budget) {
    if (offers_when_full_++ % kAdmittedWhenFull != 0) return;
    cache_.EvictToReduceMemory(wanted - budget);
  }
  cache_.Put(key, std::move(entry));
}

}  // namespace mirrorlake::engine

#include "engine/scan/file_index.h"

#include <parquet_reader.hpp>

#include "engine/scan/foreign_footer.h"
#include "engine/table/parquet_metrics.h"

namespace mirrorlake::engine {
namespace {

std::vector<FileIndex::Chunk> ChunksOf(const duckdb_parquet::RowGroup& group, idx_t leaves) {
  if (group.columns.size() != leaves) throw IOException("a row group has other columns than the file");
  std::vector<FileIndex::Chunk> chunks;
  chunks.reserve(leaves);
  for (const duckdb_parquet::ColumnChunk& column : group.columns) {
    if (column.__isset.file_path) throw IOException("it has a column in another file");
    const duckdb_parquet::ColumnMetaData& about = column.meta_data;
    chunks.push_back({about.__isset.dictionary_page_offset ? about.dictionary_page_offset : 0, about.data_page_offset,
                      about.total_compressed_size, about.num_values, about.codec});
  }
  return chunks;
}

shared_ptr<ParquetFileMetadataCache> SchemaOf(ParquetReader& reader, const duckdb_parquet::FileMetaData& whole) {
  auto footer = make_uniq<duckdb_parquet::FileMetaData>();
  footer->schema = whole.schema;
  return make_shared_ptr<ParquetFileMetadataCache>(std::move(footer), reader.GetHandle(), nullptr, nullptr, idx_t{0});
}

}  // namespace

FileIndex::FileIndex(ClientContext& context, const LakeTable& table, const iceberg::DataFile& file)
    : path(table.iceberg().Locate(file.path)), is_foreign(table.iceberg().is_foreign() || !FileStamp::Of(path)) {
  ParquetReader reader(context, path, ParquetOptions());
  std::optional<duckdb_parquet::FileMetaData> adapted;
  if (is_foreign) AdaptFooter(table.iceberg().metadata(), adapted.emplace(*reader.GetFileMetadata()));
  const duckdb_parquet::FileMetaData& footer = adapted ? *adapted : *reader.GetFileMetadata();
  const std::map<FieldId, ParquetColumn> stored = ColumnsOf(footer);
  if (stored.size() != reader.columns.size()) throw IOException("its columns do not each have a field id");
  schema = SchemaOf(reader, footer);
  std::vector<idx_t> starts(stored.size());
  for (const auto& [field, column] : stored) starts[column.position] = column.first_leaf;
  starts.push_back(
      static_cast<idx_t>(std::ranges::count(footer.schema, 0, &duckdb_parquet::SchemaElement::num_children)));
  for (const iceberg::Field& field : table.fields()) {
    const auto found = stored.find(field.id);
    const auto filler =
        found == stored.end() && is_foreign ? PartitionValueOf(table, places.size(), file) : std::nullopt;
    if (filler) fillers[places.size()] = *filler;
    if (found == stored.end() && !is_foreign && file.metrics.contains(field.id))
      throw IOException("it has no column %s", field.name);
    std::optional<Place>& place = places.emplace_back();
    if (found != stored.end())
      place = {found->second.position, found->second.first_leaf, starts[found->second.position + 1]};
  }
  int64_t rows = 0;
  for (const duckdb_parquet::RowGroup& group : footer.row_groups) {
    blocks.push_back({rows, group.num_rows, MetricsOf(group, stored, table.fields()), ChunksOf(group, starts.back())});
    rows += group.num_rows;
  }
  if (rows != file.rows) throw IOException("it has %d rows instead of %d", rows, file.rows);
  cached_.resize(blocks.size() * places.size());
  bytes_ = (footer.schema.size() * sizeof(duckdb_parquet::SchemaElement)) +
           (blocks.size() * starts.back() * sizeof(Chunk)) +
           (cached_.size() * (sizeof(iceberg::ColumnMetrics) + sizeof(cached_[0])));
}

FileIndex::FileIndex(shared_ptr<FileIndex> file, iceberg::Positions rows, string name)
    : path(std::move(name)),
      places(file->places),
      fillers(file->fillers),
      whole(std::move(file)),
      positions(std::move(rows)) {
  constexpr int64_t kBlockRows = 16'384;
  for (int64_t first = 0; first < std::ssize(positions); first += kBlockRows) {
    blocks.push_back({first, std::min(kBlockRows, std::ssize(positions) - first),
                      std::vector<iceberg::ColumnMetrics>(places.size())});
  }
  cached_.resize(blocks.size() * places.size());
  bytes_ = whole->bytes_ + (positions.size() * sizeof(int64_t)) + (cached_.size() * sizeof(iceberg::ColumnMetrics));
}

shared_ptr<BlockColumn> FileIndex::Recall(idx_t block, idx_t column) const {
  const std::scoped_lock lock(mutex_);
  return cached_[(column * blocks.size()) + block].lock();
}

void FileIndex::Note(idx_t block, idx_t column, const shared_ptr<BlockColumn>& values) const {
  const std::scoped_lock lock(mutex_);
  cached_[(column * blocks.size()) + block] = values;
}

}  // namespace mirrorlake::engine

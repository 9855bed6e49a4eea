#include "engine/write/parquet_sink.h"

namespace mirrorlake::engine {
namespace {

struct Handle final : FileHandle {
  Handle(duckdb::FileSystem& owner, const string& name, FileOpenFlags how) : FileHandle(owner, name, how) {}
  void Close() override {}
};

/// DuckDB's writer keeps its footer private, and an explicit instantiation is the one place that may name it.
duckdb_parquet::FileMetaData& FooterOf(ParquetWriter& writer);
template <auto kMember>
struct FooterAccess {
  friend duckdb_parquet::FileMetaData& FooterOf(ParquetWriter& writer) { return writer.*kMember; }
};
template struct FooterAccess<&ParquetWriter::file_meta_data>;

void Shift(duckdb_parquet::RowGroup& group, int64_t bytes) {
  group.file_offset += bytes;
  for (duckdb_parquet::ColumnChunk& column : group.columns) {
    column.meta_data.data_page_offset += bytes;
    if (column.meta_data.__isset.dictionary_page_offset) column.meta_data.dictionary_page_offset += bytes;
  }
}

ChildFieldIDs FieldIdsOf(const std::vector<iceberg::Field>& fields) {
  ChildFieldIDs ids;
  for (const iceberg::Field& field : fields) {
    FieldID id(static_cast<int32_t>(field.id));
    id.child_field_ids = FieldIdsOf(field.type.fields);
    ids.ids->emplace(field.name, std::move(id));
  }
  return ids;
}

/// Snappy decodes faster, and Zstandard takes less room.
duckdb_parquet::CompressionCodec::type CodecOf(const iceberg::Properties& properties) {
  const auto codec = properties.find(iceberg::kCodecProperty);
  return codec != properties.end() && codec->second == "zstd" ? duckdb_parquet::CompressionCodec::ZSTD
                                                              : duckdb_parquet::CompressionCodec::SNAPPY;
}

}  // namespace

/// The first version's encodings: every reader knows them, and they decode fastest.
ParquetSink::ParquetSink(ClientContext& context, const LakeTable& table, FileWriter* file, Dictionaries dictionaries)
    : file_(file) {
  constexpr idx_t kLargestDictionaryPage = idx_t{1} << 30U;
  const optional_idx dictionary_entries = dictionaries == Dictionaries::kNever ? optional_idx(0) : optional_idx();
  duckdb::FileSystem& files = *this;
  writer_ = std::make_unique<ParquetWriter>(context, files, "a data file", table.StoredTypes(), table.Names(),
                                            CodecOf(table.iceberg().metadata().properties), FieldIdsOf(table.fields()),
                                            ShreddingType(), vector<pair<string, string>>(), nullptr,
                                            dictionary_entries, kLargestDictionaryPage, /*enable_bloom_filters=*/false,
                                            0.0, /*compression_level=*/1, ParquetVersion::V1, GeoParquetVersion::V1);
  writer_->InitializeSchemaElements();
  // Iceberg's `int` has no annotation. With DuckDB's, Spark cannot read the column once it is widened.
  for (duckdb_parquet::SchemaElement& column : FooterOf(*writer_).schema) {
    if (column.converted_type == duckdb_parquet::ConvertedType::INT_32) column.__isset.converted_type = false;
  }
}

idx_t ParquetSink::row_groups() const { return FooterOf(*writer_).row_groups.size(); }

duckdb_parquet::RowGroup ParquetSink::WriteUnlisted(PreparedRowGroup& prepared) {
  const int64_t start = bytes();
  writer_->FlushRowGroup(prepared);
  Flush();
  duckdb_parquet::RowGroup group = std::move(FooterOf(*writer_).row_groups.back());
  FooterOf(*writer_).row_groups.pop_back();
  Shift(group, -start);
  return group;
}

void ParquetSink::Append(duckdb_parquet::RowGroup group, const string& bytes) {
  Shift(group, this->bytes());
  writer_->GetWriter().WriteData(const_data_ptr_cast(bytes.c_str()), bytes.size());
  FooterOf(*writer_).num_rows += group.num_rows;
  FooterOf(*writer_).row_groups.push_back(std::move(group));
}

int64_t ParquetSink::Finish() {
  writer_->Finalize();
  return bytes_;
}

unique_ptr<FileHandle> ParquetSink::OpenFile(const string& path, FileOpenFlags flags,
                                             optional_ptr<FileOpener> /*opener*/) {
  duckdb::FileSystem& files = *this;
  return make_uniq<Handle>(files, path, flags);
}

int64_t ParquetSink::Write(FileHandle& /*handle*/, void* bytes, int64_t count) {
  if (file_ != nullptr)
    WithDuckErrors([&] { file_->Append({static_cast<const char*>(bytes), static_cast<size_t>(count)}); });
  bytes_ += count;
  return count;
}

}  // namespace mirrorlake::engine

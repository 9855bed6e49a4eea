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

ChildFieldIDs FieldIdsOf(const std::vector<iceberg::Field>& fields) {
  ChildFieldIDs ids;
  for (const iceberg::Field& field : fields) {
    FieldID id(static_cast<int32_t>(field.id));
    id.child_field_ids = FieldIdsOf(field.type.fields);
    ids.ids->emplace(field.name, std::move(id));
  }
  return ids;
}

}  // namespace

/// Snappy and the first version's encodings: every reader knows them, and they decode fastest.
ParquetSink::ParquetSink(ClientContext& context, const LakeTable& table, FileWriter* file, Dictionaries dictionaries)
    : file_(file) {
  constexpr idx_t kLargestDictionaryPage = idx_t{1} << 30U;
  const optional_idx dictionary_entries = dictionaries == Dictionaries::kNever ? optional_idx(0) : optional_idx();
  duckdb::FileSystem& files = *this;
  writer_ = std::make_unique<ParquetWriter>(
      context, files, "a data file", table.StoredTypes(), table.Names(), duckdb_parquet::CompressionCodec::SNAPPY,
      FieldIdsOf(table.fields()), ShreddingType(), vector<pair<string, string>>(), nullptr, dictionary_entries,
      kLargestDictionaryPage, /*enable_bloom_filters=*/false, 0.0, 0, ParquetVersion::V1, GeoParquetVersion::V1);
  writer_->InitializeSchemaElements();
  // Iceberg's `int` has no annotation. With DuckDB's, Spark cannot read the column once it is widened.
  for (duckdb_parquet::SchemaElement& column : FooterOf(*writer_).schema) {
    if (column.converted_type == duckdb_parquet::ConvertedType::INT_32) column.__isset.converted_type = false;
  }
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

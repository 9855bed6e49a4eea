#include "engine/write/parquet_sink.h"

namespace mirrorlake::engine {
namespace {

struct Handle final : FileHandle {
  Handle(duckdb::FileSystem& owner, const string& name, FileOpenFlags how) : FileHandle(owner, name, how) {}
  void Close() override {}
};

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

#include "engine/write/parquet_file.h"

#include <parquet_writer.hpp>

#include "engine/common/stored_types.h"
#include "engine/table/parquet_metrics.h"
#include "iceberg/values.h"
#include "layout/pruning.h"

namespace mirrorlake::engine {
namespace {

/// Gives DuckDB's writer one of our files, or none, whatever path it asks for.
class OneFileSystem final : public duckdb::FileSystem {
 public:
  explicit OneFileSystem(FileWriter* file) : file_(file) {}

  unique_ptr<FileHandle> OpenFile(const string& path, FileOpenFlags flags,
                                  optional_ptr<FileOpener> /*opener*/) override {
    return make_uniq<Handle>(*this, path, flags);
  }

  int64_t Write(FileHandle& /*handle*/, void* bytes, int64_t count) override {
    if (file_ != nullptr)
      WithDuckErrors([&] { file_->Append({static_cast<const char*>(bytes), static_cast<size_t>(count)}); });
    written_ += count;
    return count;
  }

  int64_t GetFileSize(FileHandle& /*handle*/) override { return written_; }
  string GetName() const override { return "LakeFile"; }
  int64_t written() const { return written_; }

 private:
  struct Handle final : FileHandle {
    Handle(duckdb::FileSystem& owner, const string& name, FileOpenFlags how) : FileHandle(owner, name, how) {}
    void Close() override {}
  };

  FileWriter* file_;
  int64_t written_ = 0;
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

/// Snappy and the first version's encodings: every reader knows them, and they decode fastest.
std::unique_ptr<ParquetWriter> NewWriter(ClientContext& context, duckdb::FileSystem& files, const LakeTable& table) {
  constexpr idx_t kLargestDictionaryPage = idx_t{1} << 30U;
  return std::make_unique<ParquetWriter>(
      context, files, "a data file", table.StoredTypes(), table.Names(), duckdb_parquet::CompressionCodec::SNAPPY,
      FieldIdsOf(table.fields()), ShreddingType(), vector<pair<string, string>>(), nullptr, optional_idx(),
      kLargestDictionaryPage, /*enable_bloom_filters=*/false, 0.0, 0, ParquetVersion::V1, GeoParquetVersion::V1);
}

/// Brings bounds to the form that manifests keep.
void Shorten(const iceberg::Type& type, iceberg::ColumnMetrics& metrics) {
  if (metrics.lower) metrics.lower = iceberg::ShortLowerBound(type, *metrics.lower);
  if (metrics.upper) metrics.upper = iceberg::ShortUpperBound(type, *metrics.upper);
  // To Iceberg -0.0 is less than 0.0; to DuckDB either may have stood for both.
  if (metrics.lower == Scalar(0.0)) metrics.lower = -0.0;
  if (metrics.upper == Scalar(0.0)) metrics.upper = 0.0;
}

}  // namespace

BlockEncoder::BlockEncoder(ClientContext& context, const LakeTable& table)
    : nowhere_(std::make_unique<OneFileSystem>(nullptr)), writer_(NewWriter(context, *nowhere_, table)) {}

BlockEncoder::~BlockEncoder() = default;

EncodedBlock BlockEncoder::Encode(ColumnDataCollection& rows, iceberg::Partition partition) {
  EncodedBlock block{std::make_shared<PreparedRowGroup>(), std::move(partition)};
  unique_ptr<ParquetWriteTransformData> no_transform;
  writer_->PrepareRowGroup(rows, *block.row_group, no_transform);
  return block;
}

ParquetFile::ParquetFile(ClientContext& context, const LakeTable& table, FileSystem& files,
                         iceberg::Partition partition)
    : table_(table),
      entry_{.path = table.iceberg().NewDataFileUri(), .partition = std::move(partition)},
      file_(files.Create(table.iceberg().Locate(entry_.path))),
      adapter_(std::make_unique<OneFileSystem>(file_.get())),
      writer_(NewWriter(context, *adapter_, table)) {
  writer_->InitializeSchemaElements();
}

ParquetFile::~ParquetFile() = default;

idx_t ParquetFile::blocks() const { return writer_->NumberOfRowGroups(); }

void ParquetFile::Append(const EncodedBlock& block) {
  writer_->FlushRowGroup(*block.row_group);
  const duckdb_parquet::RowGroup& group = block.row_group->row_group;
  const std::vector<iceberg::ColumnMetrics> metrics = MetricsOf(group, table_.fields());
  for (idx_t i = 0; i < metrics.size(); ++i) {
    const iceberg::Field& field = table_.fields()[i];
    if (!field.type.IsNested()) layout::Widen(entry_.metrics[field.id], entry_.rows, metrics[i], group.num_rows);
  }
  entry_.rows += group.num_rows;
}

iceberg::DataFile ParquetFile::Finish() {
  writer_->Finalize();
  file_->Finish();
  entry_.bytes = static_cast<OneFileSystem&>(*adapter_).written();
  for (const iceberg::Field& field : table_.fields()) {
    if (!field.type.IsNested()) Shorten(field.type, entry_.metrics[field.id]);
  }
  return std::move(entry_);
}

}  // namespace mirrorlake::engine

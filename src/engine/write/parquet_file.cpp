#include "engine/write/parquet_file.h"

#include "engine/table/parquet_metrics.h"
#include "engine/write/parquet_sink.h"
#include "iceberg/values.h"

namespace mirrorlake::engine {
namespace {

/// Brings bounds to the form that manifests keep.
void Shorten(const iceberg::Type& type, iceberg::ColumnMetrics& metrics) {
  if (metrics.lower) metrics.lower = iceberg::ShortLowerBound(type, *metrics.lower);
  if (metrics.upper) metrics.upper = iceberg::ShortUpperBound(type, *metrics.upper);
  // To Iceberg -0.0 is less than 0.0; to DuckDB either may have stood for both.
  if (metrics.lower == Scalar(0.0)) metrics.lower = -0.0;
  if (metrics.upper == Scalar(0.0)) metrics.upper = 0.0;
}

}  // namespace

ParquetFile::ParquetFile(ClientContext& context, const LakeTable& table, StagedFiles& staged,
                         iceberg::Partition partition)
    : table_(table) {
  Path path;
  std::tie(path, file_) = staged.Create(table.iceberg().Folder() / "data", ".parquet");
  entry_.path = iceberg::UriOf(path);
  entry_.partition = std::move(partition);
  sink_ = std::make_unique<ParquetSink>(context, table, file_.get(), Dictionaries::kWhereTheyPay);
}

ParquetFile::~ParquetFile() = default;

idx_t ParquetFile::blocks() const { return sink_->row_groups(); }

int64_t ParquetFile::bytes() const { return sink_->bytes(); }

void ParquetFile::Append(const EncodedBlock& block) {
  const duckdb_parquet::RowGroup& group = *block.row_group;
  sink_->Append(group, block.bytes);
  std::vector<iceberg::ColumnMetrics> metrics = MetricsOf(group, ColumnsOf(table_.fields()), table_.fields());
  for (const auto& [column, measured] : block.floats) metrics[column] = measured;
  for (idx_t i = 0; i < metrics.size(); ++i) {
    const iceberg::Field& field = table_.fields()[i];
    if (!field.type.IsNested()) iceberg::Extend(entry_.metrics[field.id], entry_.rows, metrics[i], group.num_rows);
  }
  entry_.rows += group.num_rows;
}

iceberg::DataFile ParquetFile::Finish() {
  entry_.bytes = sink_->Finish();
  file_->Finish();
  for (const iceberg::Field& field : table_.fields()) {
    if (!field.type.IsNested()) Shorten(field.type, entry_.metrics[field.id]);
  }
  return std::move(entry_);
}

}  // namespace mirrorlake::engine

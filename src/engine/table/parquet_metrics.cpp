#include "engine/table/parquet_metrics.h"

#include "base/error.h"
#include "iceberg/values.h"

namespace mirrorlake::engine {
namespace {

std::size_t LeavesOf(const iceberg::Type& type) {
  std::size_t leaves = type.IsNested() ? 0 : 1;
  for (const iceberg::Field& field : type.fields) leaves += LeavesOf(field.type);
  return leaves;
}

iceberg::ColumnMetrics MetricsOf(const duckdb_parquet::ColumnMetaData& chunk, const iceberg::Type& type) {
  const duckdb_parquet::Statistics& statistics = chunk.statistics;
  const auto decode = [&](const std::string& bytes) -> Scalar {
    // The two formats agree, but that Parquet keeps short decimals as plain integers.
    const bool is_integer = chunk.type == duckdb_parquet::Type::INT32 || chunk.type == duckdb_parquet::Type::INT64;
    return is_integer ? iceberg::FromLittleEndian(bytes) : iceberg::DecodeValue(type, bytes);
  };
  iceberg::ColumnMetrics metrics;
  if (statistics.__isset.null_count) metrics.null_count = statistics.null_count;
  if (statistics.__isset.min_value) metrics.lower = decode(statistics.min_value);
  if (statistics.__isset.max_value) metrics.upper = decode(statistics.max_value);
  // DuckDB writes no bounds for a chunk that holds a NaN.
  if (type.IsFloating() && (metrics.upper || metrics.null_count == chunk.num_values)) metrics.nan_count = 0;
  return metrics;
}

}  // namespace

std::vector<iceberg::ColumnMetrics> MetricsOf(const duckdb_parquet::RowGroup& group,
                                              const std::vector<iceberg::Field>& columns) {
  std::vector<iceberg::ColumnMetrics> metrics(columns.size());
  std::size_t leaf = 0;
  for (std::size_t i = 0; i < columns.size(); leaf += LeavesOf(columns[i++].type)) {
    if (leaf >= group.columns.size()) Fail(ErrorKind::kCorrupt, "it has no column {}", columns[i].name);
    if (!columns[i].type.IsNested()) metrics[i] = MetricsOf(group.columns[leaf].meta_data, columns[i].type);
  }
  return metrics;
}

}  // namespace mirrorlake::engine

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

std::map<FieldId, ParquetColumn> ColumnsOf(const duckdb_parquet::FileMetaData& file) {
  std::map<FieldId, ParquetColumn> columns;
  // The schema is a tree, listed depth first after its root.
  for (std::size_t next = 1, leaves = 0; next < file.schema.size();) {
    if (!file.schema[next].__isset.field_id)
      Fail(ErrorKind::kCorrupt, "column {} has no field id", file.schema[next].name);
    columns.emplace(FieldId{file.schema[next].field_id}, ParquetColumn{columns.size(), leaves});
    for (std::int64_t open = 1; open > 0; ++next) {
      const int children = file.schema.at(next).num_children;
      open += children - 1;
      leaves += children == 0 ? 1 : 0;
    }
  }
  return columns;
}

std::map<FieldId, ParquetColumn> ColumnsOf(const std::vector<iceberg::Field>& columns) {
  std::map<FieldId, ParquetColumn> stored;
  for (std::size_t i = 0, leaves = 0; i < columns.size(); leaves += LeavesOf(columns[i++].type))
    stored[columns[i].id] = {i, leaves};
  return stored;
}

std::vector<iceberg::ColumnMetrics> MetricsOf(const duckdb_parquet::RowGroup& group,
                                              const std::map<FieldId, ParquetColumn>& stored,
                                              const std::vector<iceberg::Field>& columns) {
  std::vector<iceberg::ColumnMetrics> metrics(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto place = stored.find(columns[i].id);
    if (place == stored.end() || columns[i].type.IsNested()) continue;
    if (place->second.first_leaf >= group.columns.size())
      Fail(ErrorKind::kCorrupt, "it has no column {}", columns[i].name);
    metrics[i] = MetricsOf(group.columns[place->second.first_leaf].meta_data, columns[i].type);
  }
  return metrics;
}

}  // namespace mirrorlake::engine

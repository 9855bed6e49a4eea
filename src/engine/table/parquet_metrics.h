#pragma once

#include <parquet_types.h>

#include "iceberg/manifest.h"

namespace mirrorlake::engine {

/// Where a top-level column is in a Parquet file.
struct ParquetColumn {
  std::size_t position = 0;
  std::size_t first_leaf = 0;
};

/// By field id.
std::map<FieldId, ParquetColumn> ColumnsOf(const duckdb_parquet::FileMetaData& file);
/// In a file that is written with these columns.
std::map<FieldId, ParquetColumn> ColumnsOf(const std::vector<iceberg::Field>& columns);

/// What a row group's statistics tell of each top-level column. Of a nested or a missing one they tell nothing.
std::vector<iceberg::ColumnMetrics> MetricsOf(const duckdb_parquet::RowGroup& group,
                                              const std::map<FieldId, ParquetColumn>& stored,
                                              const std::vector<iceberg::Field>& columns);

}  // namespace mirrorlake::engine

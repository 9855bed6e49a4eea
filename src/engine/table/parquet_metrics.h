#pragma once

#include <parquet_types.h>

#include "iceberg/manifest.h"

namespace mirrorlake::engine {

/// What a row group's statistics tell of each top-level column. Of a nested one they tell nothing.
std::vector<iceberg::ColumnMetrics> MetricsOf(const duckdb_parquet::RowGroup& group,
                                              const std::vector<iceberg::Field>& columns);

}  // namespace mirrorlake::engine

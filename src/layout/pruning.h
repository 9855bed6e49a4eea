#pragma once

#include <cstdint>

#include "algebra/value_set.h"
#include "iceberg/manifest.h"

namespace mirrorlake::layout {

/// How many of some rows pass a filter, as far as can be told without reading them.
enum class Passing : std::uint8_t { kNone, kSome, kAll };

/// Of the `rows` of a file or a block, by what is known of the filtered column there.
Passing RowsPassing(const algebra::ValueSet& admitted, const iceberg::Type& type, const iceberg::ColumnMetrics& metrics,
                    std::int64_t rows);

/// Whether a file may hold a row whose `column` has an admitted value, by its partition and its bounds.
bool FileMayPass(const algebra::ValueSet& admitted, const iceberg::Field& column, const iceberg::TableMetadata& table,
                 const iceberg::DataFile& file);

}  // namespace mirrorlake::layout

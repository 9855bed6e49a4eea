#pragma once

#include "engine/common/duck.h"
#include "iceberg/schema.h"

namespace mirrorlake::engine {

/// The Iceberg type that holds every value of a column, without field ids. Refuses by name a type that none does.
iceberg::Type ToIceberg(const LogicalType& type, const string& column);
/// The type that DuckDB gives the column in a Parquet file.
LogicalType FromIceberg(const iceberg::Type& type);

/// Converts between a column's own type and that of its files. `Store` fails rather than change a value.
void StoreValues(ClientContext& context, Vector& values, Vector& stored, idx_t count, const string& column);
void LoadValues(ClientContext& context, Vector& stored, Vector& values, idx_t count);

}  // namespace mirrorlake::engine

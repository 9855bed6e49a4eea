#pragma once

#include <duckdb/parser/parsed_data/alter_table_info.hpp>

#include "engine/table/lake_table.h"

namespace mirrorlake::engine {

/// Takes so many field ids that no branch's version of the table has, and returns the last.
using ReserveFieldIds = std::function<int(int count)>;

/// The table's metadata after an ALTER TABLE of its columns. No data file has to change. A new column whose default
/// must be computed for each row is left NULL, and has the property `iceberg::kFilledProperty`.
iceberg::TableMetadata AlterColumns(ClientContext& context, const LakeTable& table, AlterTableInfo& info,
                                    const ReserveFieldIds& reserve);

/// Whether all engines can read files that were written with one type as the other.
bool Widens(const LogicalType& from, const LogicalType& to);

}  // namespace mirrorlake::engine

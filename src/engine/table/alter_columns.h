#pragma once

#include <duckdb/parser/parsed_data/alter_table_info.hpp>

#include "engine/table/lake_table.h"

namespace mirrorlake::engine {

/// Takes so many field ids that no branch's version of the table has, and returns the last.
using ReserveFieldIds = std::function<int(int count)>;

/// The table's metadata after an ALTER TABLE of its columns. No data file has to change. A new column whose default
/// must be computed for each row is left NULL, and has the property `kFilledProperty`.
iceberg::TableMetadata AlterColumns(ClientContext& context, const LakeTable& table, AlterTableInfo& info,
                                    const ReserveFieldIds& reserve);

/// The column of one version of a table, if any, that the files of another version might not satisfy, and why. Only a
/// merge or a rollback brings the two together.
std::optional<string> Misfit(const iceberg::TableMetadata& columns, const iceberg::TableMetadata& rows);

}  // namespace mirrorlake::engine

#pragma once

#include "sql/cursor.h"
#include "sql/statement.h"

namespace mirrorlake::sql {

/// Reads a statement about branches and tags. Nothing if it is some other.
std::optional<ReferenceStatement> ParseReferenceStatement(Cursor cursor);

/// Reads Dremio's SHOW TABLES and SHOW VIEWS as a query. Nothing for the forms that DuckDB has itself.
std::optional<EngineStatement> ParseShowDatasets(Cursor cursor);

}  // namespace mirrorlake::sql

#pragma once

#include <optional>

#include "sql/cursor.h"
#include "sql/statement.h"

namespace mirrorlake::sql {

/// Reads what follows ALTER. Nothing if the statement is not about reflections, and so is DuckDB's.
std::optional<ReflectionStatement> ParseReflectionDdl(Cursor cursor);

}  // namespace mirrorlake::sql

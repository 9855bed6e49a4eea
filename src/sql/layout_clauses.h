#pragma once

#include <string>
#include <vector>

#include "catalog/reflection.h"
#include "sql/cursor.h"

namespace mirrorlake::sql {

/// Reads `(column, ...)`.
std::vector<std::string> ParseColumns(Cursor& cursor);

std::optional<catalog::WorkloadClause> AcceptWorkloadClause(Cursor& cursor);

/// Reads one clause such as PARTITION BY or LOCALSORT BY into `layout`. False if none starts here.
bool AcceptLayoutClause(Cursor& cursor, catalog::Layout& layout);

}  // namespace mirrorlake::sql

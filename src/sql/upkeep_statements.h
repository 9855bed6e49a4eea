#pragma once

#include "sql/cursor.h"
#include "sql/statement.h"

namespace mirrorlake::sql {

/// Reads OPTIMIZE TABLE, ROLLBACK TABLE or VACUUM. Nothing if the statement, whose text this is, is some other.
std::optional<UpkeepStatement> ParseUpkeepStatement(std::string_view text);

}  // namespace mirrorlake::sql

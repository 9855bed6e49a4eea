#pragma once

#include <optional>

#include "sql/cursor.h"
#include "sql/statement.h"

namespace mirrorlake::sql {

/// CREATE SOURCE and DROP SOURCE. Nothing for any other statement.
std::optional<SourceStatement> ParseSourceStatement(Cursor cursor);
/// Likewise for CREATE ENGINE and DROP ENGINE, whose options are written alike.
std::optional<ManageEngine> ParseEngineDdl(Cursor cursor);

}  // namespace mirrorlake::sql

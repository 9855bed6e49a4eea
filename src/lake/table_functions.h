#pragma once

#include "engine/system_table.h"

namespace mirrorlake::lake {

/// `table_history` and its kin, with Dremio's column names.
std::vector<engine::SystemTable> TableFunctions();

}  // namespace mirrorlake::lake

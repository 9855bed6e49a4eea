#pragma once

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// Adds the pass that runs before DuckDB's optimizer, and the setting `use_reflections`.
void RegisterAccelerator(DBConfig& config);

}  // namespace mirrorlake::engine

#pragma once

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// DuckDB makes three calls to compare two floats. This pass gives finished plans loops that vectorize instead, with
/// the same order: NaN equals itself, and is above all else. No later pass may look for comparisons.
void RegisterFloatComparisons(DBConfig& config);

}  // namespace mirrorlake::engine

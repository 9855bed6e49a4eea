#pragma once

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// Adds the pass that goes over the filters which joins and top-N queries hand to scans as they run. It removes those
/// that would change an answer, and has a scan under a top-N query start with its most promising blocks.
void RegisterRuntimeFilters(DBConfig& config);

}  // namespace mirrorlake::engine

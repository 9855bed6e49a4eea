#pragma once

#include <duckdb/main/extension/extension_loader.hpp>

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// Adds the aggregates of `algebra::kStatePrefix` and `algebra::kMergePrefix`. They are DuckDB's own with one step
/// swapped, so that merging stored states is just what DuckDB does between its threads.
void RegisterStateAggregates(ExtensionLoader& loader);

}  // namespace mirrorlake::engine

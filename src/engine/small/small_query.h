#pragma once

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// Adds the pass that runs an aggregation over a small table, as most accelerated queries are, in one pipeline on one
/// thread. DuckDB's parallel grouping and sorting take longer to set up than such a query takes to run.
void RegisterSmallQueries(DBConfig& config);

}  // namespace mirrorlake::engine

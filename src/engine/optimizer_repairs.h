#pragma once

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// Keeps clear of the faults in DuckDB's optimizer that our fuzzer has met. To be called before other passes are added.
void RepairOptimizer(DBConfig& config);
/// The part of that which SET disabled_optimizers undoes.
void DisableFaultyPasses(DBConfig& config);

}  // namespace mirrorlake::engine

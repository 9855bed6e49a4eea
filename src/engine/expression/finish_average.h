#pragma once

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// `algebra::kFinishAverage`. It repeats the arithmetic of DuckDB's AVG, from which `sum / count` can differ in the
/// last digit.
const ScalarFunction& FinishAverage();

}  // namespace mirrorlake::engine

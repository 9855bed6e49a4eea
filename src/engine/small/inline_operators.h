#pragma once

#include <duckdb/execution/physical_plan_generator.hpp>

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// An operator that groups or sorts as `op` does, with the same hash tables and sort keys, but within the pipeline of
/// its input, and in memory. It is `op` itself if there is no such one.
PhysicalOperator& InlineForm(PhysicalPlanGenerator& planner, PhysicalOperator& op);

}  // namespace mirrorlake::engine

#pragma once

#include <duckdb/execution/physical_plan_generator.hpp>

#include "engine/write/write_layout.h"

namespace mirrorlake::engine {

/// Adds the `RouteColumn`s to rows that have a table's columns.
PhysicalOperator& PlanRouting(PhysicalPlanGenerator& planner, PhysicalOperator& rows,
                              std::shared_ptr<const WriteLayout> layout);

}  // namespace mirrorlake::engine

#pragma once

#include "engine/write/write_sink.h"

namespace mirrorlake::engine {

/// Holds all rows back while it learns the target's lesson from them, writes the layout's file, completes the target's
/// `layout`, and then passes the rows on. So their query runs only once.
PhysicalOperator& PlanLearning(PhysicalPlanGenerator& planner, PhysicalOperator& rows, const WriteTarget& target);

}  // namespace mirrorlake::engine

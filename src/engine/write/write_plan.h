#pragma once

#include "engine/write/write_sink.h"

namespace mirrorlake::engine {

/// Plans the writing of `rows`, which have the table's columns: learning and routing for a learned layout, checks,
/// conversion to stored types, the sort that the layout needs, and the sink. Every write to every table goes this way.
PhysicalOperator& PlanWrite(ClientContext& context, PhysicalPlanGenerator& planner, PhysicalOperator& rows,
                            WriteTarget target);

}  // namespace mirrorlake::engine

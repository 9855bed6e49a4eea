#pragma once

#include "engine/write/row_actions.h"
#include "engine/write/write_sink.h"

namespace mirrorlake::engine {

/// Plans an UPDATE, a DELETE or a MERGE INTO. Old rows become positions in delete files, and new ones are written as
/// an INSERT writes them. A row that the plan gives twice is changed once.
PhysicalOperator& PlanRowChanges(ClientContext& context, PhysicalPlanGenerator& planner, PhysicalOperator& rows,
                                 RowActions actions, WriteTarget target);

}  // namespace mirrorlake::engine

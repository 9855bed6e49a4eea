#pragma once

#include "engine/plan/lift_plan.h"

namespace mirrorlake::engine {

/// Calls `visit` with each scan of the lake in a plan that is not yet optimized, and with predicates that a row must
/// pass to make a difference there. The scan is source 0 in them, and they can be lowered until the call returns.
/// Learning a layout and skipping by it both see filters through this, which is why they agree.
void ForEachFilteredScan(ClientContext& context, LogicalOperator& plan,
                         const std::function<void(ScanTarget&, const Exprs&)>& visit);

/// Tells each scan of a table with a learned layout what its filters ask of that layout.
void AttachLayoutFilters(ClientContext& context, LogicalOperator& plan);

}  // namespace mirrorlake::engine

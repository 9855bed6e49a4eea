#pragma once

#include "engine/plan/lift_plan.h"

namespace mirrorlake::engine {

/// Builds the operators for a block, with a projection on top. The sources that were in the plan `old` are moved out
/// of it, as late as can be. A failure after that leaves gaps in it.
unique_ptr<LogicalOperator> LowerBlock(Binder& binder, const algebra::Block& block, unique_ptr<LogicalOperator>& old);

/// Likewise, but with copies of the sources, as the parts of a source always are.
unique_ptr<LogicalOperator> LowerBlock(Binder& binder, const algebra::Block& block);

}  // namespace mirrorlake::engine

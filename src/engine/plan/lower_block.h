#pragma once

#include "engine/plan/lift_plan.h"

namespace mirrorlake::engine {

/// Builds the operators for a block, with a projection on top. The sources that were in the plan `old` are moved out
/// of it, but only once nothing else can fail.
unique_ptr<LogicalOperator> LowerBlock(Binder& binder, const algebra::Block& block, unique_ptr<LogicalOperator>& old);

/// The pointer in `plan` that owns `op`, which is somewhere in it.
unique_ptr<LogicalOperator>& OwnerOf(const LogicalOperator& op, unique_ptr<LogicalOperator>& plan);

}  // namespace mirrorlake::engine

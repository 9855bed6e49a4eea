#pragma once

#include <span>

#include "engine/accelerate/prospects.h"
#include "engine/accelerate/row_order.h"

namespace mirrorlake::engine {

/// Replaces each part of a plan that the prospects answer more cheaply, from the top down, and sets their verdicts.
/// If it throws, the plan is still whole and right.
void RewritePlan(Binder& binder, unique_ptr<LogicalOperator>& plan, std::span<Prospect* const> prospects,
                 RowOrder order);

}  // namespace mirrorlake::engine

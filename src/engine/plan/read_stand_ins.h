#pragma once

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// Replaces each scan of a stand-in by the plan that reads its rows. The plan is not optimized yet.
void ReadStandIns(Binder& binder, unique_ptr<LogicalOperator>& plan);

}  // namespace mirrorlake::engine

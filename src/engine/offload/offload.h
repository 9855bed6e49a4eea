#pragma once

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// Gives a query that is not yet optimized, or that of a reflection's build, to the statement's engine. Only the last
/// ORDER BY and LIMIT stay here, with the division of exact averages. It leaves any other statement alone.
void Offload(Binder& binder, unique_ptr<LogicalOperator>& plan);

}  // namespace mirrorlake::engine

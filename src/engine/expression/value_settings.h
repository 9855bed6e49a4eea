#pragma once

#include "base/digest.h"
#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// Adds the settings that choose among implementations of a function without leaving a trace in the plan.
void AddValueSettings(ClientContext& context, bool reads_time_zone, Digester& digester);

}  // namespace mirrorlake::engine

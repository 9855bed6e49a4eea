#pragma once

#include "engine/common/duck.h"
#include "layout/scale.h"

namespace mirrorlake::engine {

/// Gives numbers that order a subject's rows much as its values do, and sort faster than those would.
void RankValues(Vector& values, idx_t count, const layout::Scale& scale, int64_t* ranks);

}  // namespace mirrorlake::engine

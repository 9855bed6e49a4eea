#pragma once

#include "base/workers.h"
#include "layout/rows.h"

namespace mirrorlake::layout {

/// Step 3 of 4, reduction: rows that are alike to every feature become one group, in the order of their first rows.
std::vector<Group> Reduce(const Rows& rows, const Workers& workers);

}  // namespace mirrorlake::layout

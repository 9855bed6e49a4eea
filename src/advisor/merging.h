#pragma once

#include "advisor/sample.h"

namespace mirrorlake::advisor {

/// The needs, and the designs that come of merging the two most alike, again and again. Each is grouped if that makes
/// it much smaller, and raw otherwise, and only designs of one kind merge. A merged copy that saves little room is left
/// out.
std::vector<Design> WithMerges(std::vector<Design> needs, const Family& family, const Sample& sample);

}  // namespace mirrorlake::advisor

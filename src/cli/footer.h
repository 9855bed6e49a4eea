#pragma once

#include <string>

#include "cli/table.h"
#include "lake/lake.h"

namespace mirrorlake::cli {

/// One line for people, such as `12 rows · 0.84 ms · reflection daily · 96.2% of rows skipped`.
std::string Footer(const Result& result, const Elision& elision);

}  // namespace mirrorlake::cli

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/rows.h"

namespace mirrorlake::lake {

/// The answer of a statement of our own. `cells` has whole rows, one after another.
std::unique_ptr<Rows> TextRows(std::vector<ResultColumn> columns, std::vector<std::string> cells);

}  // namespace mirrorlake::lake

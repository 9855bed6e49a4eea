#pragma once

#include <cstdint>
#include <optional>

#include "base/rows.h"
#include "cli/output.h"

namespace mirrorlake::cli {

/// What a table left out.
struct Elision {
  std::int64_t rows = 0;
  std::size_t columns = 0;
};

/// Draws rows in aligned columns. Given a terminal's width, it shows the first rows, wraps long values and leaves out
/// the columns that find no room; otherwise it shows everything.
Elision WriteTable(Rows& rows, std::optional<std::size_t> terminal_width, Output& output);

/// Prints the drawings of EXPLAIN as they are.
void WritePlan(Rows& rows, Output& output);

}  // namespace mirrorlake::cli

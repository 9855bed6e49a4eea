#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/rows.h"

namespace mirrorlake::lake {

using TextCells = std::vector<std::optional<std::string>>;

/// The answer of a statement of our own. `cells` has whole rows, one after another.
std::unique_ptr<Rows> TextRows(std::vector<ResultColumn> columns, TextCells cells);

/// Dremio's answer to a statement that has nothing else to tell.
std::unique_ptr<Rows> Done(const std::string& summary);

inline ResultColumn CountColumn(std::string name) { return {std::move(name), "BIGINT", true}; }

}  // namespace mirrorlake::lake

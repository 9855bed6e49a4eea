#pragma once

#include <string>
#include <vector>

#include "sql/cursor.h"

namespace mirrorlake::sql {

/// Reads the one to three parts of the name of a table or a view.
std::vector<std::string> ParseDatasetName(Cursor& cursor);

/// The catalog's key for such a name, which need not exist. Without a schema, it is in `main`.
std::string KeyOfDataset(std::vector<std::string> name);

/// What follows the name in a CREATE VIEW, up to its end. The view may have been renamed since.
std::string_view AfterViewName(std::string_view statement);

}  // namespace mirrorlake::sql

#pragma once

#include "engine/source/csv_dialect.h"

namespace mirrorlake::engine {

/// Whether `CheckFields` understands files that are read with these options.
bool CanCheckFields(const FileSet& set);

/// DuckDB's lenient reader loses text at a stray quote, drops extra fields and pads missing ones. This refuses a file
/// in which it would. Blank rows and blank extra fields pass. Without names, only the quotes are checked.
void CheckFields(ClientContext& context, const string& path, const CsvDialect& dialect);

}  // namespace mirrorlake::engine

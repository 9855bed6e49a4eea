#pragma once

#include "base/file_system.h"
#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// Lets DuckDB's readers read one of our files.
unique_ptr<FileHandle> HandleFor(std::unique_ptr<FileReader> file, const string& path);

}  // namespace mirrorlake::engine

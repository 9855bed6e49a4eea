#pragma once

#include "base/file_system.h"
#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// DuckDB's file system, but that SQL can change nothing in the storage outside `scratch`, nor open the lake's SQLite
/// files: closing one would drop this process's locks on it. Our own writers do not go through it.
unique_ptr<duckdb::FileSystem> GuardedFileSystem(const Storage& storage, const Path& scratch);

}  // namespace mirrorlake::engine

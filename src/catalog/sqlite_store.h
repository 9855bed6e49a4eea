#pragma once

#include <memory>

#include "base/file_system.h"
#include "catalog/store.h"

namespace mirrorlake::catalog {

/// Opens the catalog in one SQLite file, which is created if it is missing.
std::unique_ptr<Store> OpenSqliteStore(const Path& file);

}  // namespace mirrorlake::catalog

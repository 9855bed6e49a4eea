#pragma once

#include <memory>

#include "base/file_system.h"
#include "catalog/store.h"

namespace mirrorlake::catalog {

/// Opens the catalog in one SQLite file, which is created if it is missing or empty and `may_be_new`.
std::unique_ptr<Store> OpenSqliteStore(const Path& file, bool may_be_new = true);

}  // namespace mirrorlake::catalog

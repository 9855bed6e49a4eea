#pragma once

#include "base/file_system.h"
#include "catalog/database.h"

namespace mirrorlake::catalog {

Path SqliteFileOf(const Path& folder, const Schema& schema);

/// The schema's file in a lake's folder. It refuses one that is not ours, or is from a newer release.
std::shared_ptr<Database> OpenSqlite(const Path& folder, const Schema& schema, bool may_be_new = true);

}  // namespace mirrorlake::catalog

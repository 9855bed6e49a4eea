#pragma once

#include "base/file_system.h"
#include "catalog/storage_settings.h"

namespace mirrorlake {

struct Sharing {
  std::string catalog;               ///< A PostgreSQL URL.
  catalog::StorageSettings storage;  ///< It may be left out if the database has a lake.
  std::string cache_size = "10GB";
};

/// Makes the folder one through which a shared lake is opened. If the database has no lake, it gets that of the folder,
/// or else a new one. Returns what it has done, for people.
std::string Share(const Path& folder, const Sharing& sharing);

}  // namespace mirrorlake

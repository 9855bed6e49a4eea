#pragma once

#include "engine/catalog/open_lake.h"

namespace mirrorlake::engine {

inline constexpr const char* kStorageType = "mirrorlake";

/// Makes DuckDB attach a database of type `kStorageType` as this lake.
void RegisterCatalog(DBConfig& config, shared_ptr<OpenLake> lake);

}  // namespace mirrorlake::engine

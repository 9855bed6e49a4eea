#pragma once

#include "catalog/database.h"
#include "catalog/store.h"

namespace mirrorlake::catalog {

Schema CatalogSchema();

/// The catalog in a database of that schema.
std::unique_ptr<Store> OpenStore(std::shared_ptr<Database> database);

}  // namespace mirrorlake::catalog

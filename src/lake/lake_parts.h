#pragma once

#include "catalog/catalog.h"
#include "catalog/job_log.h"
#include "engine/engine.h"
#include "lake/lake.h"

namespace mirrorlake {

struct Lake::Parts {
  explicit Parts(const Path& folder);

  Path root;
  catalog::Catalog catalog;
  catalog::JobLog jobs;
  engine::Database database;
};

}  // namespace mirrorlake

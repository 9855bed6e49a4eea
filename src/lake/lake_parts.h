#pragma once

#include "catalog/catalog.h"
#include "catalog/job_log.h"
#include "engine/engine.h"
#include "lake/lake.h"

namespace mirrorlake {

struct Lake::Parts {
  explicit Parts(const Path& folder);

  /// A failure costs only space, until the next try.
  void Reclaim() noexcept;

  Path root;
  std::unique_ptr<catalog::Store>
      store;  ///< Until the catalog takes it. It is made first, as it marks the folder as a lake.
  Pins pins;
  std::string scratch;
  Pin scratch_pin;
  catalog::Catalog catalog;
  catalog::JobLog jobs;
  engine::Database database;
};

}  // namespace mirrorlake

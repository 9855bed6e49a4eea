#pragma once

#include "catalog/retention.h"
#include "lake/home.h"

/// The only code that removes committed files. It removes none that was not given to us, none outside the lake,
/// and none that a pin covers; docs/storage.md tells why that is enough.
namespace mirrorlake::lake {

/// Removes the materializations that no reflection has any more, unless a statement that might read them still runs.
void ReclaimMaterializations(const Storage& storage, catalog::Catalog& catalog);

struct Vacuumed {
  std::int64_t expired_commits = 0;
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  std::vector<std::string> notices;
};

/// Expires the commits that are not to be retained, and removes the files that nothing needs then. A dry run only
/// counts.
Vacuumed Vacuum(const Home& home, catalog::Catalog& catalog, const catalog::Retention& retention, bool is_dry_run);

}  // namespace mirrorlake::lake

#pragma once

#include "catalog/retention.h"

/// The only code that removes committed files. It removes none that we did not write, none outside the lake's folder,
/// and none that a pin covers; docs/storage.md tells why that is enough.
namespace mirrorlake::lake {

/// The name of a folder in the lake for one process's temporary data. It is safe from `Vacuum` while `Pins::KeyOf` it
/// is held.
std::string NewScratchName();

/// Removes the materializations that no reflection has any more, unless a statement that might read them still runs.
void ReclaimMaterializations(const Path& root, catalog::Catalog& catalog);

struct Vacuumed {
  std::int64_t expired_commits = 0;
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  std::vector<std::string> notices;
};

/// Expires the commits that are not to be retained, and removes the files that nothing needs then. A dry run only
/// counts.
Vacuumed Vacuum(const Path& root, catalog::Catalog& catalog, const catalog::Retention& retention, bool is_dry_run);

}  // namespace mirrorlake::lake

#include "lake/lake.h"

#include "catalog/sqlite_store.h"
#include "lake/lake_parts.h"
#include "lake/system_tables.h"

namespace mirrorlake {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCatalogFile = "catalog.db";
constexpr const char* kJobsFile = "jobs.db";

/// File managers and new file systems leave these in any folder.
bool IsClutter(const Path& name) { return name == ".DS_Store" || name == "lost+found"; }

/// Makes the folder if it is missing, and refuses one that holds something else. Returns its canonical path.
Path PrepareFolder(const Path& folder) {
  try {
    if (fs::exists(folder) && !fs::is_directory(folder)) {
      Fail(ErrorKind::kInvalid, "{} is a file, and a lake is a folder", folder.string());
    }
    fs::create_directories(folder);
    if (fs::exists(folder / kCatalogFile)) return fs::canonical(folder);
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      // Another process may be creating the lake at this moment, and it makes the catalog first.
      if (IsClutter(entry.path().filename()) || fs::exists(folder / kCatalogFile)) continue;
      Fail(ErrorKind::kInvalid, "{} is not a lake: it holds {} and no {}. Name a new or empty folder", folder.string(),
           entry.path().filename().string(), kCatalogFile);
    }
    return fs::canonical(folder);
  } catch (const fs::filesystem_error& failure) {
    Fail(ErrorKind::kIo, "Cannot use {} as a lake: {}", folder.string(), failure.code().message());
  }
}

}  // namespace

Lake::Parts::Parts(const Path& folder)
    : root(PrepareFolder(folder)),
      catalog(catalog::OpenSqliteStore(root / kCatalogFile)),
      jobs(root / kJobsFile),
      database(root, catalog, lake::SystemTables(root, jobs)) {}

Lake::Lake(const Path& folder) : parts_(std::make_unique<Parts>(folder)) {}

Lake::~Lake() = default;

}  // namespace mirrorlake

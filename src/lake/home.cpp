#include "lake/home.h"

#include <nlohmann/json.hpp>

#include "base/ids.h"
#include "base/open_file.h"
#include "catalog/postgres_pins.h"
#include "catalog/sql_store.h"
#include "catalog/sqlite.h"
#include "engine/engine.h"
#include "engine/s3_storage.h"

namespace mirrorlake::lake {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLinkFile = "lake.json";
constexpr const char* kPinsFile = "pins";
constexpr const char* kCacheFolder = "cache";
constexpr std::string_view kScratchPrefix = "spill-";
/// No branch has this name, which has a line break.
constexpr const char* kTurnToMove = "\nmove";

/// File managers and new file systems leave these in any folder.
bool IsClutter(const Path& name) { return name == ".DS_Store" || name == "lost+found"; }

bool Has(const Path& folder, const Path& name) {
  std::error_code unknown;
  return fs::exists(folder / name, unknown);
}

}  // namespace

std::optional<Link> Link::In(const Path& folder) try {
  if (!Has(folder, kLinkFile)) return std::nullopt;
  const auto json = nlohmann::json::parse(LocalFileSystem().Read(folder / kLinkFile));
  return Link{json.at("catalog"), json.at("cache_bytes")};
} catch (const nlohmann::json::exception&) {
  Fail(ErrorKind::kCorrupt, "Cannot use {}: it is not JSON with a catalog and cache_bytes",
       (folder / kLinkFile).string());
}

void Link::SaveIn(const Path& folder) const {
  const Path draft = folder / NewUuid();
  LocalFileSystem().Write(draft, nlohmann::json{{"catalog", catalog}, {"cache_bytes", cache_bytes}}.dump(2) + '\n');
  if (::rename(draft.c_str(), (folder / kLinkFile).c_str()) != 0) FailOn(folder / kLinkFile, "create");
  OpenFile(folder, O_RDONLY | O_DIRECTORY).Sync();
}

Path PrepareFolder(const Path& folder) try {
  if (fs::exists(folder) && !fs::is_directory(folder))
    Fail(ErrorKind::kInvalid, "{} is a file, and a lake is a folder", folder.string());
  fs::create_directories(folder);
  const Path catalog_file = catalog::SqliteFileOf({}, catalog::CatalogSchema());
  if (Has(folder, catalog_file) || Has(folder, kLinkFile)) return fs::canonical(folder);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    // Another process may be creating the lake at this moment, and it makes the catalog first.
    if (IsClutter(entry.path().filename()) || Has(folder, catalog_file)) continue;
    Fail(ErrorKind::kInvalid, "{} is not a lake: it holds {} and no {}. Name a new or empty folder", folder.string(),
         entry.path().filename().string(), catalog_file.string());
  }
  return fs::canonical(folder);
} catch (const fs::filesystem_error& failure) {
  Fail(ErrorKind::kIo, "Cannot use {} as a lake: {}", folder.string(), failure.code().message());
}

std::unique_ptr<FileSystem> OpenRemoteFiles(const catalog::StorageSettings& settings, const Path& folder,
                                            std::int64_t cache_bytes) {
  if (!IsRemote(settings.root)) return nullptr;
  return engine::OpenS3Storage(settings, std::make_unique<DiskCache>(folder / kCacheFolder, cache_bytes));
}

Home::Home(const Path& folder)
    : folder_(PrepareFolder(folder)), link_(Link::In(folder_)), scratch_(std::string(kScratchPrefix) + NewUuid()) {
  if (link_) {
    OpenShared(*link_);
  } else {
    storage_.emplace(folder_, LocalFileSystem());
    catalog_ = OpenSqlite(folder_, catalog::CatalogSchema(), /*may_be_new=*/!Has(folder_, engine::kTablesFolder));
    // That file comes first, as it marks the folder as a lake.
    catalog_->Use([](catalog::Sql&) {});
  }
  local_pins_ = PinsIn(folder_ / kPinsFile);
  scratch_pin_ = local_pins_->Hold(Pins::KeyOf(scratch_));
  if (!link_ && (local_pins_->IsTurnTaken(kTurnToMove) || Link::In(folder_)))
    Fail(ErrorKind::kConflict, "{} is being moved to a shared catalog. Try again afterwards", folder.string());
}

void Home::OpenShared(const Link& link) {
  const auto postgres = std::make_shared<catalog::Postgres>(link.catalog, catalog::CatalogSchema());
  const std::optional<catalog::StorageSettings> settings = catalog::StorageSettings::Read(*postgres);
  if (!settings) Fail(ErrorKind::kInvalid, "{} links to {}, which holds no lake", folder_.string(), link.catalog);
  remote_files_ = OpenRemoteFiles(*settings, folder_, link.cache_bytes);
  // Else its files would be written where no other server finds them.
  if (!remote_files_ && !Has(settings->root, engine::kMarkerFile))
    Fail(ErrorKind::kIo, "The lake's files are not at {}. Is it mounted?", settings->root);
  storage_.emplace(settings->root, remote_files_ ? *remote_files_ : LocalFileSystem());
  catalog_ = postgres;
  shared_pins_ = PinsIn(postgres);
}

std::shared_ptr<catalog::Database> Home::Open(const catalog::Schema& schema) const {
  return link_ ? std::make_shared<catalog::Postgres>(link_->catalog, schema) : OpenSqlite(folder_, schema);
}

std::vector<FileSystem::Entry> Home::Litter() const {
  std::vector<FileSystem::Entry> files;
  std::error_code gone;
  for (auto each = fs::directory_iterator(folder_, gone); each != fs::directory_iterator(); each.increment(gone)) {
    if (each->path().filename().string().starts_with(kScratchPrefix))
      files.append_range(LocalFileSystem().List(each->path()));
  }
  const std::set<Pins::Key> held = local_pins_->Held();
  std::erase_if(files, [&](const FileSystem::Entry& file) {
    const Path scratch = file.path.parent_path();
    return scratch.parent_path() != folder_ || held.contains(Pins::KeyOf(scratch.filename().string())) ||
           !file.path.filename().string().starts_with("duckdb_temp_");
  });
  return files;
}

Pin Home::Exclusively() const {
  Pin turn = local_pins_->TryTurn(kTurnToMove);
  if (!turn || local_pins_->Held().size() > 1)
    Fail(ErrorKind::kConflict, "{} is in use. Stop its servers and shells first", folder_.string());
  return turn;
}

}  // namespace mirrorlake::lake

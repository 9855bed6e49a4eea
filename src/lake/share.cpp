#include "lake/share.h"

#include "base/text.h"
#include "catalog/accounts.h"
#include "catalog/autonomy.h"
#include "catalog/job_log.h"
#include "catalog/postgres.h"
#include "catalog/sql_store.h"
#include "catalog/sqlite.h"
#include "engine/engine.h"
#include "lake/home.h"

namespace mirrorlake {
namespace {

catalog::StorageSettings Completed(catalog::StorageSettings settings, const Path& folder) {
  std::string& root = settings.root;
  if (root.empty())
    Fail(ErrorKind::kInvalid, "That database has no lake yet, so --storage must say where its files go");
  root = IsRemote(root) ? PathOf(root) : std::filesystem::weakly_canonical(std::filesystem::absolute(root));
  root.erase(root.find_last_not_of('/') + 1);
  if (IsRemote(root) ? !root.starts_with("s3://") || GlobFor(root) != root : root.empty() || root.ends_with(':'))
    Fail(ErrorKind::kInvalid, "The storage is a folder, or s3://bucket/prefix with none of * ? [");
  if (IsWithin(root, folder) || IsWithin(folder, root))
    Fail(ErrorKind::kInvalid, "The storage must lie apart from {}, which is this machine's alone", folder.string());
  // The rules for these are those of a source.
  catalog::Source checked{.name = "storage", .options = {{"path", root}}};
  if (!settings.endpoint.empty()) checked.options["endpoint"] = settings.endpoint;
  checked.Complete();
  return settings;
}

/// Fills an empty storage, and empties it again unless it is to `Keep` what it has.
class NewStorage {
 public:
  explicit NewStorage(Storage storage) : storage_(std::move(storage)) {
    // A vacuum would take another lake's files for waste.
    if (const auto found = storage_.files.List(storage_.root); !found.empty())
      Fail(ErrorKind::kInvalid, "{} is not empty: it holds {}", storage_.root.string(), found[0].path.string());
    storage_.files.Write(storage_.root / engine::kMarkerFile,
                         "The files of a Mirrorlake lake. Keep nothing else here.\n");
    paths_.push_back(storage_.root / engine::kMarkerFile);
  }
  NewStorage(const NewStorage&) = delete;
  NewStorage& operator=(const NewStorage&) = delete;
  ~NewStorage() {
    for (const Path& path : paths_) storage_.files.Discard(path);
  }

  /// Returns the number of bytes.
  std::int64_t CopyFrom(const Path& folder) {
    constexpr std::int64_t kStep = 8 << 20;
    std::int64_t total = 0;
    for (const char* part : {engine::kTablesFolder, engine::kReflectionsFolder}) {
      for (const auto& [path, bytes] : LocalFileSystem().List(folder / part)) {
        const auto reader = LocalFileSystem().Open(path);
        const auto writer = storage_.files.Create(paths_.emplace_back(storage_.root / path.lexically_relative(folder)));
        for (std::int64_t done = 0; done < bytes; done += kStep) {
          std::string step(static_cast<std::size_t>(std::min(kStep, bytes - done)), '\0');
          reader->Read(done, step);
          writer->Append(step);
        }
        writer->Finish();
        total += bytes;
      }
    }
    return total;
  }

  void Keep() { paths_.clear(); }

 private:
  Storage storage_;
  std::vector<Path> paths_;
};

/// Listings follow no link, so what lies behind one would be left behind.
void CheckNoLinks(const Path& folder) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_symlink())
      Fail(ErrorKind::kInvalid, "Cannot move the lake: {} is a link. Put what it leads to there",
           entry.path().string());
  }
}

/// Makes the tables, with the rows of the embedded lake if there is one.
void CreateCatalog(catalog::Postgres& postgres, const catalog::StorageSettings& settings, const lake::Home* embedded) {
  postgres.Change([&](catalog::Sql& sql) {
    postgres.CreateTables(catalog::StorageSettings::Tables());
    settings.Write(sql);
    for (const catalog::Schema& schema : {catalog::CatalogSchema(), catalog::Accounts::Tables(),
                                          catalog::Autonomy::Tables(), catalog::JobLog::Tables()}) {
      postgres.CreateTables(schema);
      const auto old = embedded != nullptr ? embedded->Open(schema) : nullptr;
      if (old && old->Exists()) CopyRows(schema, *old, sql);
    }
  });
}

std::string CreateLake(const Path& folder, bool moves, catalog::Postgres& postgres,
                       const catalog::StorageSettings& settings, const lake::Link& link) {
  const auto embedded = moves ? std::make_unique<lake::Home>(folder) : nullptr;
  const Pin alone = moves ? embedded->Exclusively() : nullptr;
  if (moves) {
    embedded->catalog()->Check();
    CheckNoLinks(folder);
  }
  const auto remote = lake::OpenRemoteFiles(settings, folder, /*cache_bytes=*/0);
  NewStorage storage({settings.root, remote ? *remote : LocalFileSystem()});
  const std::int64_t bytes = storage.CopyFrom(folder);
  KeepingIfCommitted([&] { CreateCatalog(postgres, settings, embedded.get()); }, [&] { storage.Keep(); });
  link.SaveIn(folder);
  if (!moves) return std::format("Created a lake in {}, with its files in {}", link.catalog, settings.root);
  return std::format("Moved the lake to {}, and copied {} to {}. Of what {} holds, only lake.json is still needed",
                     link.catalog, BytesText(static_cast<double>(bytes)), settings.root, folder.string());
}

}  // namespace

std::string Share(const Path& folder, const Sharing& sharing) {
  const lake::Link link{sharing.catalog, engine::Session::BytesOf(sharing.cache_size)};
  catalog::Postgres postgres(link.catalog, catalog::CatalogSchema());
  const std::optional<catalog::StorageSettings> known = catalog::StorageSettings::Read(postgres);
  const Path home = lake::PrepareFolder(folder);
  if (const auto old = lake::Link::In(home); old && !(known && old->catalog == link.catalog))
    Fail(ErrorKind::kInvalid, "{} already links to {}", folder.string(), old->catalog);
  const bool is_embedded = !lake::Link::In(home) && OpenSqlite(home, catalog::CatalogSchema())->Exists();
  if (!known) return CreateLake(home, is_embedded, postgres, Completed(sharing.storage, home), link);
  if (is_embedded)
    Fail(ErrorKind::kInvalid, "Both {} and {} hold a lake. Name a new folder, or an empty database", folder.string(),
         link.catalog);
  if (!sharing.storage.root.empty() && Completed(sharing.storage, home).root != known->root)
    Fail(ErrorKind::kInvalid, "The lake in {} keeps its files in {}", link.catalog, known->root);
  link.SaveIn(home);
  return std::format("Joined the lake in {}, whose files are in {}", link.catalog, known->root);
}

}  // namespace mirrorlake

#include "lake/vacuum.h"

#include <algorithm>
#include <unordered_set>

#include "engine/engine.h"
#include "iceberg/table.h"

namespace mirrorlake::lake {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kScratchPrefix = "spill-";

struct OwnFile {
  Path path;
  Path folder;    ///< Its table's.
  Pins::Key pin;  ///< Held while it is being written.
};

/// A link may lead to another lake, such as the one that this is a copy of, so none is followed.
std::vector<Path> EntriesOf(const Path& folder, fs::file_type type) {
  std::vector<Path> entries;
  std::error_code gone;
  if (fs::canonical(folder, gone) != folder) return entries;
  for (auto each = fs::directory_iterator(folder, gone); each != fs::directory_iterator(); each.increment(gone)) {
    if (each->symlink_status(gone).type() == type) entries.push_back(each->path());
  }
  return entries;
}

void ListTable(const Path& folder, std::vector<OwnFile>& files) {
  for (const char* part : {"metadata", "data"}) {
    for (const Path& path : EntriesOf(folder / part, fs::file_type::regular)) {
      if (const std::optional<FileStamp> stamp = FileStamp::Of(path))
        files.push_back({path, folder, StagedFiles::PinOf(*stamp)});
    }
  }
}

std::vector<OwnFile> ListLake(const Path& root) {
  std::vector<OwnFile> files;
  for (const char* parent : {engine::kTablesFolder, engine::kReflectionsFolder}) {
    for (const Path& folder : EntriesOf(root / parent, fs::file_type::directory)) ListTable(folder, files);
  }
  for (const Path& folder : EntriesOf(root, fs::file_type::directory)) {
    const std::string name = folder.filename();
    for (const Path& path :
         name.starts_with(kScratchPrefix) ? EntriesOf(folder, fs::file_type::regular) : std::vector<Path>()) {
      if (path.filename().string().starts_with("duckdb_temp_")) files.push_back({path, folder, Pins::KeyOf(name)});
    }
  }
  return files;
}

void RemoveIfEmpty(const Path& folder) {
  for (const Path& part : EntriesOf(folder, fs::file_type::directory)) {
    if (part.filename() == "data" || part.filename() == "metadata") LocalFileSystem().Discard(part);
  }
  LocalFileSystem().Discard(folder);
}

/// Whether a statement that began before the materialization was retired may still be running.
bool MayBeRead(const catalog::StoredMaterialization& stored, const std::set<Pins::Key>& held) {
  return stored.retired == 0 || (!held.empty() && *held.begin() < stored.retired);
}

/// The files that some commits need.
class Needs {
 public:
  Needs(const Path& root, catalog::Catalog& catalog) : root_(root), catalog_(catalog) {}

  void AddCommits(const std::vector<catalog::ObjectId>& commits, std::vector<std::string>& notices) {
    // In the order of time, each differs little from the one before.
    std::multimap<std::int64_t, catalog::ObjectId> by_time;
    for (const catalog::ObjectId& id : commits) by_time.emplace(catalog_.GetCommit(id).time_us, id);
    std::optional<catalog::Contents> last;
    for (const auto& [time, id] : by_time) {
      const catalog::Contents contents = catalog_.ContentsOf(id);
      catalog::Changes news = last ? catalog::Changes() : contents.All();
      for (const auto& [content, change] : last ? last->DifferencesTo(contents) : catalog::Differences())
        news[content] = change.after;
      for (const auto& [key, content] : news) {
        if (content && content->kind == catalog::ContentKind::kTable) AddTable(*content, notices);
      }
      last = contents;
    }
  }

  void AddFolder(const Path& folder) { whole_folders_.insert(folder); }
  bool Has(const OwnFile& file) const { return whole_folders_.contains(file.folder) || files_.contains(file.path); }
  bool HasAnyOf(const Path& folder) const { return folders_.contains(folder); }

 private:
  void AddTable(const catalog::Content& content, std::vector<std::string>& notices) {
    const Path metadata_file = root_ / content.definition;
    const Path folder = metadata_file.parent_path().parent_path();
    folders_.insert(folder);
    if (whole_folders_.contains(folder) || !files_.insert(metadata_file).second) return;
    try {
      const auto table = iceberg::Table::Open(LocalFileSystem(), metadata_file);
      files_.insert(table->Locate(table->metadata().Current().manifest_list));
      if (const std::string* layout = table->metadata().LayoutFile()) files_.insert(table->Locate(*layout));
      for (const auto& manifest : table->manifests()) {
        if (!files_.insert(manifest->path()).second) continue;
        for (const iceberg::DataFile& file : manifest->files()) {
          const Path path = table->Locate(file.path);
          files_.insert({path, SideFileOf(path)});
        }
      }
    } catch (const Error& error) {
      AddFolder(folder);
      notices.push_back(std::format("No file of {} was removed, as there is no telling which it needs. {}",
                                    content.FullName(), error.what()));
    }
  }

  const Path& root_;
  catalog::Catalog& catalog_;
  std::unordered_set<std::string> files_;
  std::unordered_set<std::string> folders_;
  std::unordered_set<std::string> whole_folders_;
};

}  // namespace

std::string NewScratchName() { return std::string(kScratchPrefix) + NewUuid(); }

void ReclaimMaterializations(const Path& root, catalog::Catalog& catalog) {
  const std::vector<catalog::StoredMaterialization> retired = catalog.store().ListMaterializations(true);
  if (retired.empty()) return;
  const std::set<Pins::Key> held = catalog.pins().Held();
  for (const catalog::StoredMaterialization& stored : retired) {
    if (MayBeRead(stored, held) || !catalog.store().Forget(stored)) continue;
    const Path folder = root / engine::kReflectionsFolder / stored.id;
    std::vector<OwnFile> files;
    ListTable(folder, files);
    for (const OwnFile& file : files) LocalFileSystem().Discard(file.path);
    if (!files.empty()) RemoveIfEmpty(folder);
  }
}

// The order of the steps is what makes it safe while others write. A file that is listed first, and whose writer's pin
// is gone later, is by then either in a commit or abandoned. A commit that is expired first, and not pinned later, can
// never be read again.
Vacuumed Vacuum(const Path& root, catalog::Catalog& catalog, const catalog::Retention& retention, bool is_dry_run) {
  catalog::Store& store = catalog.store();
  store.Check();
  const std::vector<OwnFile> files = ListLake(root);
  const std::map<catalog::ObjectId, bool> commits = store.FindCommits("");
  const std::set<catalog::ObjectId> retained = CommitsToRetain(catalog, retention);
  std::set<catalog::ObjectId> expiring;
  for (const auto& [id, is_retained] : commits) {
    if (!is_retained || retained.contains(id)) continue;
    catalog.GetCommit(id);  // It fails if the hash is a damaged one of a commit that must stay.
    expiring.insert(id);
  }
  if (!is_dry_run) store.Expire({expiring.begin(), expiring.end()});
  const std::set<Pins::Key> held = catalog.pins().Held();

  Vacuumed vacuumed{.expired_commits = std::ssize(expiring)};
  std::vector<catalog::ObjectId> readable;
  for (const auto& [id, is_retained] : store.FindCommits("")) {
    if ((is_retained && !(is_dry_run && expiring.contains(id))) || held.contains(Pins::KeyOf(id)))
      readable.push_back(id);
  }
  Needs needs(root, catalog);
  needs.AddCommits(readable, vacuumed.notices);
  for (const catalog::StoredMaterialization& stored : store.ListMaterializations(false))
    needs.AddFolder(root / engine::kReflectionsFolder / stored.id);

  std::set<Path> emptied;
  for (const OwnFile& file : files) {
    if (held.contains(file.pin) || needs.Has(file)) continue;
    std::error_code failure;
    const std::uintmax_t bytes = fs::file_size(file.path, failure);
    if (!failure && !is_dry_run) fs::remove(file.path, failure);
    if (failure == std::errc::no_such_file_or_directory) continue;
    if (failure) Fail(ErrorKind::kIo, "Cannot remove {}: {}", file.path.string(), failure.message());
    vacuumed.files += 1;
    vacuumed.bytes += static_cast<std::int64_t>(bytes);
    if (!is_dry_run && !needs.HasAnyOf(file.folder)) emptied.insert(file.folder);
  }
  std::ranges::for_each(emptied, RemoveIfEmpty);
  return vacuumed;
}

}  // namespace mirrorlake::lake

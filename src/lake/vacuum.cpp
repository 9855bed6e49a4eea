#include "lake/vacuum.h"

#include <algorithm>

#include "engine/engine.h"
#include "iceberg/guests.h"
#include "lake/needed_files.h"

namespace mirrorlake::lake {
namespace {

struct OwnFile : FileSystem::Entry {
  Path folder;               ///< Its table's.
  Pins::Key pin = 0;         ///< Held while it is being written.
  std::vector<Path> guests;  ///< Of a receipt. It stays for as long as any of them does.
};

/// Each receipt comes after its guests, which have its pin. Those of one that is not yet committed may be
/// named again by the client's next try.
void ListOwn(FileSystem& storage, catalog::Store& store, const Path& within, std::vector<OwnFile>& files) {
  const std::vector<FileSystem::Entry> entries = storage.List(within);
  std::map<Path, std::int64_t> others;
  for (const auto& [path, bytes] : entries) {
    if (!FileStamp::Of(path)) others[path] = bytes;
  }
  for (const FileSystem::Entry& entry : entries) {
    const std::optional<FileStamp> stamp = FileStamp::Of(entry.path);
    if (!stamp) continue;
    OwnFile file{entry, FolderOf(entry.path), StagedFiles::PinOf(*stamp)};
    try {
      if (entry.path.extension() == iceberg::kReceiptExtension &&
          store.IsClaimed(iceberg::ClaimOn(entry.path, file.folder)))
        file.guests = iceberg::GuestsIn(storage, entry.path);
    } catch (const Error&) {
      continue;  // It has just been removed, or will be read the next time.
    }
    for (const Path& guest : file.guests) {
      if (others.contains(guest)) files.push_back({{guest, others[guest]}, file.folder, file.pin});
    }
    files.push_back(std::move(file));
  }
}

void ListStaged(const Storage& storage, std::vector<OwnFile>& files) {
  const Path staging = storage.root / engine::kStagingFolder;
  for (const FileSystem::Entry& entry : storage.files.List(staging)) {
    const Path folder = staging / *entry.path.lexically_relative(staging).begin();
    if (const std::optional<FileStamp> stamp = FileStamp::Of(folder))
      files.push_back({entry, folder, StagedFiles::PinOf(*stamp)});
  }
}

/// Those of the files that are neither in flight nor needed, each once.
std::vector<OwnFile> Waste(std::vector<OwnFile> files, const std::set<Pins::Key>& held, const NeededFiles& needed) {
  std::set<Path> passed;
  for (const OwnFile& file : files) {
    if (held.contains(file.pin)) passed.insert(file.path);
  }
  std::erase_if(files, [&](const OwnFile& file) {
    const auto is_needed = [&](const Path& path) { return needed.Has(file.folder, path); };
    return !passed.insert(file.path).second || is_needed(file.path) || std::ranges::any_of(file.guests, is_needed);
  });
  return files;
}

/// Of files that have been removed.
void RemoveEmptyFolders(const std::vector<OwnFile>& files, const NeededFiles& needed) {
  std::set<Path, std::greater<>> folders;
  for (const OwnFile& file : files) {
    if (needed.HasAnyOf(file.folder)) continue;
    folders.insert({file.folder / "data", file.folder / "metadata"});
    for (Path folder = file.path; folder != file.folder;) folders.insert(folder = folder.parent_path());
  }
  std::ranges::for_each(folders, DiscardFolder);
}

/// Whether a statement that began before the materialization was retired may still be running.
bool MayBeRead(const catalog::StoredMaterialization& stored, const std::set<Pins::Key>& held) {
  return stored.retired == 0 || (!held.empty() && *held.begin() < stored.retired);
}

std::set<catalog::ObjectId> CommitsToExpire(catalog::Catalog& catalog, const catalog::Retention& retention) {
  const std::map<catalog::ObjectId, bool> commits = catalog.store().FindCommits("");
  const std::set<catalog::ObjectId> retained = CommitsToRetain(catalog, retention);
  std::set<catalog::ObjectId> expiring;
  for (const auto& [id, is_retained] : commits) {
    if (!is_retained || retained.contains(id)) continue;
    catalog.GetCommit(id);  // It fails if the hash is a damaged one of a commit that must stay.
    expiring.insert(id);
  }
  return expiring;
}

}  // namespace

void ReclaimMaterializations(const Storage& storage, catalog::Catalog& catalog) {
  const std::vector<catalog::StoredMaterialization> retired = catalog.store().ListMaterializations(true);
  if (retired.empty()) return;
  const std::set<Pins::Key> readers = catalog.pins().Held();
  std::set<Path> folders;
  for (const catalog::StoredMaterialization& stored : retired) {
    if (!MayBeRead(stored, readers) && catalog.store().Forget(stored))
      folders.insert(FolderOf(storage.root / stored.metadata_file));
  }
  if (folders.empty()) return;
  // Other versions of a series need some of its files. The order of the steps is a vacuum's.
  std::vector<OwnFile> files;
  for (const Path& folder : folders) ListOwn(storage.files, catalog.store(), folder, files);
  const std::set<Pins::Key> writers = catalog.pins().Held();
  NeededFiles needed(storage, catalog);
  for (const catalog::StoredMaterialization& stored : catalog.store().ListMaterializations(false)) {
    if (folders.contains(FolderOf(storage.root / stored.metadata_file))) needed.AddMaterialization(stored);
  }
  const std::vector<OwnFile> waste = Waste(std::move(files), writers, needed);
  for (const OwnFile& file : waste) storage.files.Discard(file.path);
  RemoveEmptyFolders(waste, needed);
}

// The order of the steps is what makes it safe while others write. A file that is listed first, and whose writer's pin
// is gone later, is by then either in a commit or abandoned. A commit that is expired first, and not pinned later, can
// never be read again.
Vacuumed Vacuum(const Home& home, catalog::Catalog& catalog, const catalog::Retention& retention, bool is_dry_run) {
  catalog::Store& store = catalog.store();
  store.Check();
  const Storage& storage = home.storage();
  std::vector<OwnFile> files;
  for (const char* part : {engine::kTablesFolder, engine::kReflectionsFolder})
    ListOwn(storage.files, store, storage.root / part, files);
  ListStaged(storage, files);
  const std::set<catalog::ObjectId> expiring = CommitsToExpire(catalog, retention);
  if (!is_dry_run) store.Expire({expiring.begin(), expiring.end()});
  const std::set<Pins::Key> held = catalog.pins().Held();

  Vacuumed vacuumed{.expired_commits = std::ssize(expiring)};
  std::vector<catalog::ObjectId> readable;
  std::set<catalog::ObjectId> in_use;  // Those at which reflections may be read or refreshed.
  for (const std::string& name : store.ReferencesWithReflections(std::nullopt)) {
    if (const auto reference = store.GetReference(name)) in_use.insert(reference->commit);
  }
  for (const auto& [id, is_retained] : store.FindCommits("")) {
    if ((is_retained && !(is_dry_run && expiring.contains(id))) || held.contains(Pins::KeyOf(id)))
      readable.push_back(id);
    if (held.contains(Pins::KeyOf(id))) in_use.insert(id);
  }
  NeededFiles needs(storage, catalog);
  needs.AddCommits(readable, vacuumed.notices);
  for (const catalog::StoredMaterialization& stored : store.ListMaterializations(false))
    needs.AddMaterialization(stored);
  for (const catalog::ObjectId& id : in_use) needs.AddChanges(id);

  const auto remove = [&](FileSystem& from, const FileSystem::Entry& file) {
    if (!is_dry_run) from.Remove(file.path);
    vacuumed.files += 1;
    vacuumed.bytes += file.bytes;
  };
  for (const FileSystem::Entry& file : home.Litter()) {
    remove(LocalFileSystem(), file);
    if (!is_dry_run) DiscardFolder(file.path.parent_path());
  }
  const std::vector<OwnFile> waste = Waste(std::move(files), held, needs);
  for (const OwnFile& file : waste) remove(storage.files, file);
  if (!is_dry_run) RemoveEmptyFolders(waste, needs);
  return vacuumed;
}

}  // namespace mirrorlake::lake

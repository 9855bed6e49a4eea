#include "iceberg/relocation.h"

#include "iceberg/snapshot_writer.h"

namespace mirrorlake::iceberg {
namespace {

bool IsOld(const Table& table, const std::string& uri) { return !uri.starts_with(UriOf(table.Folder()) + '/'); }

/// Returns the data file under its present path, and adds its deletes to `changes`.
DataFile Moved(const Table& table, const DataFile& file, DeleteFiles& deletes, FileChanges& changes) {
  DataFile moved = file;
  moved.path = UriOf(table.Locate(file.path));
  const Positions deleted = deletes.Read(file, table.DeletesOf(file));
  if (!deleted.empty()) changes.added.push_back(deletes.Write(moved, deleted));
  return moved;
}

}  // namespace

bool HasOldPaths(const Table& table) {
  const auto is_old = [&](const auto& listed) { return IsOld(table, listed.path); };
  const auto has_old = [&](const auto& manifest) {
    return is_old(manifest->entry()) || std::ranges::any_of(manifest->files(), is_old);
  };
  const TableMetadata& metadata = table.metadata();
  return !metadata.snapshots.empty() &&
         (IsOld(table, metadata.Current().manifest_list) || std::ranges::any_of(table.manifests(), has_old));
}

FileChanges Relocation(const Table& table, DeleteFiles& deletes) {
  FileChanges changes{.keeps_rows = true, .packs_manifests = true};
  const auto is_old = [&](const DataFile* file) { return IsOld(table, file->path); };
  for (const DataFile* file : table.DataFiles()) {
    if (!is_old(file) && std::ranges::none_of(table.DeletesOf(*file), is_old)) continue;
    changes.removed.append_range(table.DeletesOf(*file));
    DataFile moved = Moved(table, *file, deletes, changes);
    // The lake may have come back to where it wrote the data file.
    if (!is_old(file)) continue;
    changes.removed.push_back(file);
    changes.successors[file->path].push_back(std::move(moved));
  }
  return changes;
}

Snapshot Relist(const Table& table, DeleteFiles& deletes, StagedFiles& staged) {
  const Snapshot& current = table.metadata().Current();
  FileChanges changes{.of_client = current};
  for (const DataFile* file : table.DataFiles()) changes.added.push_back(Moved(table, *file, deletes, changes));
  TableMetadata empty = table.metadata();
  empty.snapshots.clear();
  empty.last_sequence_number = current.sequence_number - 1;
  SnapshotWriter writer(table.file_system(), staged, table.Folder() / "metadata", empty, changes);
  Snapshot relisted = writer.WriteSnapshot(writer.WriteManifests({}));
  relisted.timestamp_ms = current.timestamp_ms;
  return relisted;
}

}  // namespace mirrorlake::iceberg

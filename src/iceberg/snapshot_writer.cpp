#include "iceberg/snapshot_writer.h"

#include <algorithm>
#include <utility>

namespace mirrorlake::iceberg {
namespace {

/// Bounds what one change rewrites, and lets a scan rule out files by the hundred.
constexpr std::int64_t kFilesPerManifest = 256;

bool IsCount(const Properties::value_type& entry) {
  return std::ranges::any_of(std::array{"total-", "added-", "removed-", "deleted-"},
                             [&](const char* prefix) { return entry.first.starts_with(prefix); });
}

}  // namespace

SnapshotWriter::SnapshotWriter(FileSystem& files, StagedFiles& staged, Path folder, const TableMetadata& table,
                               const FileChanges& changes)
    : files_(files),
      staged_(staged),
      folder_(std::move(folder)),
      table_(table),
      changes_(changes),
      snapshot_{.id = changes.of_client ? changes.of_client->id : SnapshotId{NewRandomId()},
                .parent = table.Current().id,
                .sequence_number = table.last_sequence_number + 1,
                .timestamp_ms = std::max(NowMillis(), table.last_updated_ms),
                .schema_id = table.schema.id} {
  for (const DataFile* file : changes.removed) removed_.insert(file->path);
  for (const char* what : {"records", "files-size", "data-files", "delete-files", "position-deletes"})
    counts_[std::string("total-") + what] = table.Current().Total(what);
}

Manifests SnapshotWriter::WriteManifests(const Manifests& before) {
  Manifests after;
  for (const bool has_deletes : {false, true}) {
    Run run{.has_deletes = has_deletes,
            .loses_files = std::ranges::count(changes_.removed, has_deletes, &DataFile::IsDeletes) > 0};
    for (const auto& manifest : before) {
      if (manifest->entry().has_deletes == has_deletes && manifest->entry().files() > 0) Carry(manifest, run);
    }
    for (const DataFile& file : changes_.added) {
      if (file.IsDeletes() == has_deletes) Add(file, run);
    }
    // The last manifest absorbs those before it while they are no larger, as a binary counter carries. So appends
    // leave few small manifests, and copy each entry a few times.
    for (; !run.done.empty(); run.done.pop_back()) {
      const std::int64_t last = run.done.back()->entry().files();
      const bool is_written = run.done.back()->entry().snapshot == snapshot_.id;
      // Ours would lack what other engines note of each file.
      if (is_written || table_.is_foreign || last >= 2 * std::ssize(run.pending) ||
          last + std::ssize(run.pending) > kFilesPerManifest)
        break;
      run.pending.insert(run.pending.begin(), run.done.back()->files().begin(), run.done.back()->files().end());
    }
    Flush(run);
    after.insert(after.end(), run.done.begin(), run.done.end());
  }
  return after;
}

void SnapshotWriter::Carry(const std::shared_ptr<const Manifest>& manifest, Run& run) {
  const auto is_removed = [&](const DataFile& file) { return removed_.contains(file.path); };
  if (!changes_.packs_manifests && !(run.loses_files && std::ranges::any_of(manifest->files(), is_removed))) {
    Flush(run);
    run.done.push_back(manifest);
    return;
  }
  for (const DataFile& file : manifest->files()) {
    (is_removed(file) ? run.removed : run.pending).push_back(file);
    if (is_removed(file)) Count(file, /*is_added=*/false);
    const auto successors = changes_.successors.find(file.path);
    if (successors == changes_.successors.end()) continue;
    for (const DataFile& successor : successors->second) Add(successor, run);
  }
}

void SnapshotWriter::Add(DataFile file, Run& run) {
  Count(file, /*is_added=*/true);
  // One that comes from another branch is new here.
  file.snapshot = snapshot_.id;
  file.spec_id = table_.spec_id;
  file.sequence_number = snapshot_.sequence_number;
  run.pending.push_back(std::move(file));
}

void SnapshotWriter::Flush(Run& run) {
  for (auto next = run.pending.begin(); next != run.pending.end() || !run.removed.empty();) {
    const auto end = std::ranges::next(next, kFilesPerManifest, run.pending.end());
    std::vector<DataFile> files(std::make_move_iterator(std::exchange(next, end)), std::make_move_iterator(end));
    ManifestFile entry{.has_deletes = run.has_deletes};
    const std::string bytes = WriteManifest(table_, snapshot_, files, std::exchange(run.removed, {}), entry);
    const Path path = staged_.Write(folder_, "", ".avro", bytes);
    entry.path = UriOf(path);
    run.done.push_back(std::make_shared<Manifest>(files_, path, std::move(entry), std::move(files)));
  }
  run.pending.clear();
}

void SnapshotWriter::Count(const DataFile& file, bool is_added) {
  const auto count = [&](const std::string& what, const char* loss, std::int64_t amount) {
    counts_[(is_added ? "added-" : loss) + what] += amount;
    counts_["total-" + what] += is_added ? amount : -amount;
  };
  const char* const loss = file.IsDeletes() ? "removed-" : "deleted-";
  count(file.IsDeletes() ? "position-deletes" : "records", loss, file.rows);
  count(file.IsDeletes() ? "delete-files" : "data-files", loss, 1);
  count("files-size", "removed-", file.bytes);
}

Snapshot SnapshotWriter::WriteSnapshot(const Manifests& manifests) {
  for (const auto& [name, count] : counts_) snapshot_.summary[name] = std::to_string(count);
  const bool deletes = !changes_.removed.empty() || counts_.contains("added-delete-files");
  std::string& operation = snapshot_.summary["operation"] = "append";
  if (deletes) operation = counts_.contains("added-data-files") ? "overwrite" : "delete";
  if (changes_.keeps_rows) {
    operation = "replace";
    snapshot_.summary[kRowsVersionEntry] = table_.Current().RowsVersion();
  }
  if (changes_.of_client) {
    const Properties& theirs = changes_.of_client->summary;
    std::ranges::copy_if(theirs, std::inserter(snapshot_.summary, snapshot_.summary.end()), std::not_fn(IsCount));
    if (theirs.contains("operation") && theirs.at("operation") == "replace") operation = "replace";
    // Reflections go by this, so no client may choose it.
    snapshot_.summary[kRowsVersionEntry] = std::to_string(NewRandomId());
  }
  std::vector<ManifestFile> list;
  list.reserve(manifests.size());
  for (const auto& manifest : manifests) list.push_back(manifest->entry());
  snapshot_.manifest_list = UriOf(staged_.Write(folder_, "snap-", ".avro", WriteManifestList(snapshot_, list)));
  return snapshot_;
}

}  // namespace mirrorlake::iceberg

#include "iceberg/table.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"

namespace mirrorlake::iceberg {
namespace {

/// Older snapshots stay reachable through the catalog's commits; listing all would make each append cost more.
constexpr std::size_t kSnapshotsListed = 20;

std::string UriOf(const Path& path) { return "file://" + path.string(); }

Path NewMetadataFile(const Path& folder, const TableMetadata& metadata) {
  const std::int64_t version = metadata.snapshots.empty() ? 0 : metadata.snapshots.back().sequence_number;
  return folder / "metadata" / std::format("{:05}-{}.metadata.json", version, NewUuid());
}

template <class Parser>
auto ParseFile(FileSystem& files, const Path& path, const Parser& parse) {
  const std::string bytes = files.Read(path);
  try {
    return parse(bytes);
  } catch (const Error& error) {
    Fail(error.kind(), "Cannot use {}: {}", path.string(), error.what());
  }
}

}  // namespace

Table::Table(FileSystem& files, Path metadata_file, TableMetadata metadata)
    : files_(files), metadata_file_(std::move(metadata_file)), metadata_(std::move(metadata)) {
  const SnapshotId snapshot = metadata_.snapshots.empty() ? SnapshotId{} : metadata_.snapshots.back().id;
  data_version_ = std::format("{}@{}", metadata_.uuid, static_cast<std::int64_t>(snapshot));
}

std::shared_ptr<const Table> Table::Open(FileSystem& files, const Path& metadata_file) {
  return std::make_shared<Table>(files, metadata_file, ParseFile(files, metadata_file, TableMetadata::FromJson));
}

std::shared_ptr<const Table> Table::Plan(FileSystem& files, StagedFiles& staged, const Path& parent,
                                         TableMetadata metadata) {
  metadata.uuid = NewUuid();
  const Path folder = parent / metadata.uuid;
  metadata.location = UriOf(folder);
  for (const Path& own : {folder, folder / "data", folder / "metadata"}) staged.OwnFolder(own);
  const Path metadata_file = NewMetadataFile(folder, metadata);
  return std::make_shared<Table>(files, metadata_file, std::move(metadata));
}

Path Table::Locate(std::string_view uri) const {
  const Path stored(uri);
  return Folder() / (stored.parent_path().filename() == "data" ? "data" : "metadata") / stored.filename();
}

std::string Table::NewDataFileUri() const { return UriOf(Folder() / "data" / (NewUuid() + ".parquet")); }

std::int64_t Table::Total(const std::string& key) const {
  if (metadata_.snapshots.empty()) return 0;
  const Properties& summary = metadata_.snapshots.back().summary;
  const auto entry = summary.find(key);
  std::int64_t total = -1;
  if (entry != summary.end()) std::from_chars(entry->second.data(), entry->second.data() + entry->second.size(), total);
  if (total < 0) Fail(ErrorKind::kCorrupt, "Cannot use {}: it has no {}", metadata_file_.string(), key);
  return total;
}

void Table::Contents::Add(std::shared_ptr<const Manifest> manifest) {
  for (const DataFile& file : manifest->files) files.push_back(&file);
  manifests.push_back(std::move(manifest));
}

const Table::Contents& Table::Load() const {
  const std::scoped_lock lock(mutex_);
  if (contents_) return *contents_;
  Contents contents;
  if (!metadata_.snapshots.empty()) {
    const Path list = Locate(metadata_.snapshots.back().manifest_list);
    for (const ManifestFile& entry : ParseFile(files_, list, ReadManifestList)) {
      const auto read = [&](std::string_view bytes) { return ReadManifest(metadata_, entry, bytes); };
      contents.Add(std::make_shared<Manifest>(entry, ParseFile(files_, Locate(entry.path), read)));
    }
    std::int64_t listed = 0;
    for (const DataFile* file : contents.files) listed += file->rows;
    if (listed != rows()) {
      Fail(ErrorKind::kCorrupt, "Cannot use {}: it lists {} rows instead of {}", list.string(), listed, rows());
    }
  }
  return contents_.emplace(std::move(contents));
}

const std::vector<const DataFile*>& Table::DataFiles() const { return Load().files; }

Snapshot Table::NextSnapshot(const std::vector<DataFile>& added) const {
  // The clock may have been set back, but a table's log must not run backwards.
  Snapshot snapshot{.id = SnapshotId{NewRandomId()},
                    .sequence_number = 1,
                    .timestamp_ms = std::max(NowMillis(), metadata_.last_updated_ms),
                    .manifest_list = UriOf(Folder() / "metadata" / std::format("snap-{}.avro", NewUuid())),
                    .summary = {{"operation", "append"}, {"total-delete-files", "0"}}};
  if (!metadata_.snapshots.empty()) {
    snapshot.parent = metadata_.snapshots.back().id;
    snapshot.sequence_number = metadata_.snapshots.back().sequence_number + 1;
  }
  std::int64_t added_rows = 0;
  std::int64_t added_bytes = 0;
  for (const DataFile& file : added) {
    added_rows += file.rows;
    added_bytes += file.bytes;
  }
  const auto count = [&](const std::string& what, std::int64_t amount) {
    snapshot.summary["added-" + what] = std::to_string(amount);
    snapshot.summary["total-" + what] = std::to_string(Total("total-" + what) + amount);
  };
  count("records", added_rows);
  count("files-size", added_bytes);
  count("data-files", std::ssize(added));
  return snapshot;
}

Table::Contents Table::WriteManifests(StagedFiles& staged, const Snapshot& snapshot,
                                      std::vector<DataFile> added) const {
  // The new manifest absorbs the last ones while they are no larger than it, as a binary counter carries. So n appends
  // leave log n manifests, and copy each entry log n times.
  std::vector<std::shared_ptr<const Manifest>> kept = Load().manifests;
  for (; !kept.empty() && kept.back()->files.size() < 2 * added.size(); kept.pop_back()) {
    added.insert(added.begin(), kept.back()->files.begin(), kept.back()->files.end());
  }
  auto manifest = std::make_shared<Manifest>();
  const Path path = Folder() / "metadata" / std::format("{}-m0.avro", NewUuid());
  manifest->entry.path = UriOf(path);
  staged.Write(path, WriteManifest(metadata_, snapshot, added, manifest->entry));
  for (DataFile& file : added) {
    if (file.snapshot != SnapshotId{}) continue;
    file.snapshot = snapshot.id;
    file.sequence_number = snapshot.sequence_number;
  }
  manifest->files = std::move(added);
  kept.push_back(std::move(manifest));

  Contents contents;
  std::vector<ManifestFile> list;
  for (auto& each : kept) {
    list.push_back(each->entry);
    contents.Add(std::move(each));
  }
  staged.Write(Locate(snapshot.manifest_list), WriteManifestList(snapshot, list));
  return contents;
}

std::shared_ptr<const Table> Table::Append(StagedFiles& staged, std::vector<DataFile> added,
                                           const Properties& properties) const {
  TableMetadata next = metadata_;
  next.location = UriOf(Folder());
  next.last_updated_ms = std::max(NowMillis(), metadata_.last_updated_ms);
  for (const auto& [key, value] : properties) next.properties[key] = value;
  std::optional<Contents> contents;
  if (!added.empty()) {
    if (next.snapshots.size() >= kSnapshotsListed) next.snapshots.erase(next.snapshots.begin());
    const Snapshot& snapshot = next.snapshots.emplace_back(NextSnapshot(added));
    next.last_updated_ms = snapshot.timestamp_ms;
    contents = WriteManifests(staged, snapshot, std::move(added));
  }
  const Path metadata_file = NewMetadataFile(Folder(), next);
  staged.Write(metadata_file, next.ToJson());
  auto table = std::make_shared<Table>(files_, metadata_file, std::move(next));
  table->contents_ = std::move(contents);
  return table;
}

}  // namespace mirrorlake::iceberg

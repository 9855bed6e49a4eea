#include "iceberg/table.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "iceberg/foreign_files.h"
#include "iceberg/foreign_metadata.h"
#include "iceberg/snapshot_writer.h"

namespace mirrorlake::iceberg {
namespace {

/// Older snapshots stay reachable through the catalog's commits; listing all would make each append cost more.
constexpr std::size_t kSnapshotsListed = 20;
constexpr std::string_view kSnapshotMark = "\n#";
const std::string kExtentProperty = std::string(kStatisticsPrefix) + "extent";

template <class Work>
auto NamingFile(const Path& path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    Fail(error.kind(), "Cannot use {}: {}", path.string(), error.what());
  } catch (const nlohmann::json::exception& error) {
    Fail(ErrorKind::kCorrupt, "Cannot use {}: {}", path.string(), error.what());
  }
}

template <class Parser>
auto ParseFile(FileSystem& files, const Path& path, const Parser& parse) {
  const std::string bytes = ReadChecked(files, path);
  return NamingFile(path, [&] { return parse(bytes); });
}

std::string DataVersionOf(const TableMetadata& table, const Snapshot& snapshot) {
  return std::format("{}@{}", table.uuid, snapshot.RowsVersion());
}

Extent ExtentOf(const Manifests& manifests) {
  Extent extent;
  for (const auto& manifest : manifests) {
    if (!manifest->entry().has_deletes) extent.Cover(manifest->extent());
  }
  return extent;
}

}  // namespace

std::string UriOf(const Path& path) { return (IsRemote(path.native()) ? "" : "file://") + path.string(); }

std::string WithoutSnapshot(const std::string& uri) { return PathOf(uri.substr(0, uri.find(kSnapshotMark))); }

std::string AtSnapshot(const std::string& uri, const std::string& snapshot) {
  return std::format("{}{}{}", WithoutSnapshot(uri), kSnapshotMark, snapshot);
}

Manifest::Contents::Contents(std::vector<DataFile> listed) : files(std::move(listed)) {
  for (const DataFile& file : files) extent.Cover(file);
}

Manifest::Manifest(FileSystem& files, Path path, ManifestFile entry, std::vector<DataFile> listed)
    : Manifest(files, std::move(path), std::move(entry)) {
  contents_.emplace(std::move(listed));
}

const Manifest::Contents& Manifest::Load() const {
  const std::scoped_lock lock(mutex_);
  const auto read = [&](std::string_view bytes) { return ReadManifest(entry_, bytes); };
  return contents_ ? *contents_ : contents_.emplace(ParseFile(file_system_, path_, read));
}

Table::Table(FileSystem& files, Path metadata_file, TableMetadata metadata)
    : files_(files),
      metadata_file_(std::move(metadata_file)),
      metadata_(std::move(metadata)),
      data_version_(DataVersionOf(metadata_, metadata_.Current())),
      stored_rows_(metadata_.Current().Total("records")),
      deleted_rows_(metadata_.Current().Total("position-deletes")) {}

Table::Ptr Table::Open(FileSystem& files, const Path& metadata_file, const Table* relative) {
  const auto table = ParseFile(files, metadata_file, [&](std::string_view text) {
    return std::make_shared<Table>(files, metadata_file, TableMetadata::FromJson(text));
  });
  table->Inherit(relative);
  return table;
}

Table::Ptr Table::OpenForeign(FileSystem& files, const std::string& uri, const Table* relative) {
  const Path path = WithoutSnapshot(uri);
  const std::size_t mark = uri.find(kSnapshotMark);
  const std::string snapshot = mark != std::string::npos ? uri.substr(mark + kSnapshotMark.size()) : "";
  TableMetadata metadata = ParseFile(files, path, [&](std::string_view text) { return ParseForeign(text, snapshot); });
  Manifests counted;
  if (!metadata.snapshots.empty() && !HasTotals(metadata.snapshots.back())) {
    SetTotals({}, metadata.snapshots.back());
    counted = Table(files, path, metadata).manifests();
    SetTotals(counted, metadata.snapshots.back());
  }
  const auto table = std::make_shared<Table>(files, path, std::move(metadata));
  table->Inherit(relative);
  if (!counted.empty()) table->manifests_ = std::move(counted);
  return table;
}

void Table::Inherit(const Table* relative) {
  if (relative == nullptr) return;
  const std::scoped_lock lock(relative->mutex_);
  inherited_ = relative->manifests_.value_or(relative->inherited_);
}

Path Table::Folder() const {
  return metadata_.original ? PathOf(metadata_.location) : metadata_file_.parent_path().parent_path();
}

Table::Ptr Table::Plan(FileSystem& files, StagedFiles& staged, const Path& parent, TableMetadata metadata) {
  metadata.uuid = NewUuid();
  const Path folder = parent / metadata.uuid;
  for (const Path& own : {folder, folder / "data", folder / "metadata"}) staged.OwnFolder(own);
  return std::make_shared<Table>(files, folder / "metadata" / "unwritten", std::move(metadata));
}

Path Table::Locate(std::string_view uri) const {
  const Path stored(uri);
  if (is_foreign() && stored.has_parent_path()) return PathOf(uri);
  // Other engines keep each partition in a folder.
  const std::size_t data = uri.rfind(std::format("/{}/data/", Folder().filename().string()));
  if (data != std::string_view::npos && !uri.substr(data).contains("/../") && !uri.substr(data).contains("//"))
    return Folder() / uri.substr(uri.find('/', data + 1) + 1);
  return Folder() / (stored.parent_path().filename() == "data" ? "data" : "metadata") / stored.filename();
}

std::vector<Path> Table::Listings() const {
  std::vector<Path> paths;
  if (!metadata_.snapshots.empty()) paths.push_back(Locate(metadata_.Current().manifest_list));
  for (const auto& manifest : manifests()) paths.push_back(manifest->path());
  return paths;
}

std::optional<std::int64_t> Table::ChangedAfter(std::string_view data_version) const {
  const std::vector<Snapshot>& snapshots = metadata_.snapshots;
  const auto last = std::ranges::find_if(snapshots.rbegin(), snapshots.rend(), [&](const Snapshot& snapshot) {
    return DataVersionOf(metadata_, snapshot) == data_version;
  });
  if (last == snapshots.rend() || last == snapshots.rbegin()) return std::nullopt;
  return last.base()->timestamp_ms;
}

Table::Ptr Table::WithFilesOf(const std::string& manifest_list) const {
  std::int64_t stored = 0;
  std::int64_t deleted = 0;
  for (const ManifestFile& entry : ParseFile(files_, Locate(manifest_list), ReadManifestList))
    (entry.has_deletes ? deleted : stored) += entry.rows();
  const Snapshot snapshot{
      .id = SnapshotId{1},
      .manifest_list = manifest_list,
      .summary = {{"total-records", std::to_string(stored)}, {"total-position-deletes", std::to_string(deleted)}}};
  const auto table = std::make_shared<Table>(files_, metadata_file_, TableMetadata{.snapshots = {snapshot}});
  table->inherited_ = manifests();
  return table;
}

std::int64_t Table::bytes() const {
  return NamingFile(metadata_file_, [&] { return metadata_.Current().Total("files-size"); });
}

const Manifests& Table::manifests() const {
  const std::scoped_lock lock(mutex_);
  if (manifests_) return *manifests_;
  if (metadata_.snapshots.empty()) return manifests_.emplace();
  std::unordered_map<std::string_view, std::shared_ptr<const Manifest>> known;
  for (const auto& manifest : inherited_) known[manifest->entry().path] = manifest;
  const Path list = Locate(metadata_.Current().manifest_list);
  Manifests manifests;
  std::int64_t listed = 0;
  for (ManifestFile& entry : ParseFile(files_, list, ReadManifestList)) {
    if (!entry.has_counts) {
      const Manifest whole(files_, Locate(entry.path), entry);
      entry.added_files = entry.added_rows = 0;
      entry.existing_files = std::ssize(whole.files());
      entry.existing_rows = whole.extent().rows;
    }
    const auto same = known.find(entry.path);
    manifests.push_back(same != known.end() ? same->second
                                            : std::make_shared<Manifest>(files_, Locate(entry.path), entry));
    listed += entry.has_deletes ? -entry.rows() : entry.rows();
  }
  if (!is_foreign() && listed != rows())
    Fail(ErrorKind::kCorrupt, "Cannot use {}: it lists {} rows instead of {}", list.string(), listed, rows());
  inherited_.clear();
  return manifests_.emplace(std::move(manifests));
}

Files Table::DataFiles() const {
  Files files;
  for (const auto& manifest : manifests()) {
    if (manifest->entry().has_deletes) continue;
    for (const DataFile& file : manifest->files()) files.push_back(&file);
  }
  return files;
}

PlacedFile Table::FileOfRow(std::int64_t row) const {
  std::int64_t first_row = 0;
  for (const auto& manifest : manifests()) {
    if (manifest->entry().has_deletes) continue;
    if (row >= first_row + manifest->entry().rows()) {
      first_row += manifest->entry().rows();
      continue;
    }
    for (const DataFile& file : manifest->files()) {
      if (row < first_row + file.rows) return {&file, first_row};
      first_row += file.rows;
    }
  }
  Fail(ErrorKind::kInternal, "{} has no row {}", metadata_file_.string(), row);
}

std::span<const DataFile* const> Table::DeletesOf(const DataFile& data) const {
  if (deleted_rows_ == 0 && !is_foreign()) return {};
  const std::scoped_lock lock(mutex_);
  if (!deletes_ && is_foreign()) deletes_ = MatchDeletes(manifests());
  if (!deletes_) {
    std::unordered_map<std::string_view, Files> deletes;
    for (const auto& manifest : manifests()) {
      if (!manifest->entry().has_deletes) continue;
      for (const DataFile& file : manifest->files()) deletes[file.deletes_from].push_back(&file);
    }
    deletes_ = std::move(deletes);
  }
  const auto found = deletes_->find(data.path);
  return found == deletes_->end() ? std::span<const DataFile* const>() : found->second;
}

const Extent& Table::extent() const {
  const std::scoped_lock lock(mutex_);
  if (extent_) return *extent_;
  const auto stored = metadata_.properties.find(kExtentProperty);
  if (stored == metadata_.properties.end()) return extent_.emplace(ExtentOf(manifests()));
  return extent_.emplace(
      NamingFile(metadata_file_, [&] { return Extent::FromText(stored->second, metadata_.schema); }));
}

Table::Ptr Table::Next(StagedFiles& staged, TableMetadata next, const FileChanges& changes) const {
  if (is_foreign()) CheckWritable(*this, changes);
  Manifests manifests = this->manifests();
  Extent covered = extent();
  if (!changes.IsEmpty()) {
    SnapshotWriter writer(files_, staged, Folder() / "metadata", next, changes);
    manifests = writer.WriteManifests(manifests);
    Snapshot snapshot = writer.WriteSnapshot(manifests);
    if (changes.keeps_rows) next.AddCompaction(snapshot);
    if (next.snapshots.size() >= kSnapshotsListed) next.snapshots.erase(next.snapshots.begin());
    next.last_sequence_number = snapshot.sequence_number;
    next.last_updated_ms = snapshot.timestamp_ms;
    next.snapshots.push_back(std::move(snapshot));
  }
  for (const DataFile& file : changes.added) {
    if (!file.IsDeletes()) covered.Cover(file);
  }
  if (!std::ranges::all_of(changes.removed, &DataFile::IsDeletes)) covered = ExtentOf(manifests);
  next.properties[kExtentProperty] = covered.ToText(next.schema);
  const auto table = Write(staged, std::move(next));
  table->manifests_ = std::move(manifests);
  table->extent_ = std::move(covered);
  return table;
}

Table::Ptr Table::RolledBackTo(StagedFiles& staged, const Table& earlier) const {
  TableMetadata next = earlier.metadata_;
  next.SetColumns(metadata_.schema.columns);
  next.partitioning = metadata_.partitioning;
  next.last_column_id = metadata_.last_column_id;
  next.last_updated_ms = metadata_.last_updated_ms;
  next.last_sequence_number = std::max(next.last_sequence_number, metadata_.last_sequence_number);
  const auto stays = [](const Properties::value_type& property) {
    return !IsStatistic(property) && !IsOfLayout(property) && !IsCompaction(property);
  };
  std::erase_if(next.properties, stays);
  std::ranges::copy_if(metadata_.properties, std::inserter(next.properties, next.properties.end()), stays);
  next.properties[std::string(kRollbackPrefix) + NewUuid()] = std::to_string(next.Current().sequence_number);
  return Write(staged, std::move(next));
}

std::shared_ptr<Table> Table::Write(StagedFiles& staged, TableMetadata next) const {
  if (!next.original) next.location = UriOf(Folder());
  // The clock may have been set back, but a table's log must not run backwards.
  next.last_updated_ms = std::max(NowMillis(), next.last_updated_ms);
  const Path file = staged.Write(Folder() / "metadata", std::format("{:05}-", next.last_sequence_number),
                                 ".metadata.json", next.ToJson());
  if (next.original) next.original = std::make_shared<const nlohmann::json>(Amended(next));
  return std::make_shared<Table>(files_, file, std::move(next));
}

}  // namespace mirrorlake::iceberg

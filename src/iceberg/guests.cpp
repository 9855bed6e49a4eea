#include "iceberg/guests.h"

#include <nlohmann/json.hpp>

#include <set>

#include "base/digest.h"
#include "base/error.h"
#include "iceberg/evolution.h"
#include "iceberg/foreign_files.h"

namespace mirrorlake::iceberg {
namespace {

/// By its parts alone, none of which leads up. After a `?`, DuckDB would find settings, such as another S3 endpoint.
bool IsBelow(const Path& path, const Path& folder) {
  const std::string& text = path.native();
  if (!text.starts_with(folder.native() + '/') || text.contains('\0')) return false;
  const Path rest = text.substr(folder.native().size() + 1);
  return !rest.native().contains('?') && rest.is_relative() && rest.has_filename() &&
         rest.lexically_normal().native() == rest.native() && *rest.begin() != "..";
}

void CheckBelow(const Path& path, const Path& folder) {
  std::error_code unknown;
  if (!IsBelow(path, folder) || (!IsRemote(path.native()) && std::filesystem::weakly_canonical(path, unknown) != path))
    Fail(ErrorKind::kDenied, "{} is outside {}, where the table's files are", path.string(), folder.string());
}

/// It only reads whole files.
class Confined final : public FileSystem {
 public:
  Confined(FileSystem& files, Path folder) : files_(files), folder_(std::move(folder)) {}

  std::unique_ptr<FileReader> Open(const Path& path) override {
    constexpr std::int64_t kLargestManifest = 256 << 20;
    CheckBelow(path, folder_);
    std::unique_ptr<FileReader> file = files_.Open(path);
    if (file->size() > kLargestManifest) Fail(ErrorKind::kInvalid, "{} is larger than 256 MB", path.string());
    return file;
  }
  bool IsGone(const Path& /*path*/) override { return false; }
  std::vector<Entry> List(const Path& folder) override { Refuse(folder); }
  std::unique_ptr<FileWriter> Create(const Path& path) override { Refuse(path); }
  void Remove(const Path& path) override { Refuse(path); }

 private:
  [[noreturn]] static void Refuse(const Path& path) { Fail(ErrorKind::kInternal, "{} is only read", path.string()); }

  FileSystem& files_;
  Path folder_;
};

std::set<std::string_view> PathsOf(std::span<const DataFile* const> files) {
  std::set<std::string_view> paths;
  for (const DataFile* file : files) paths.insert(file->path);
  return paths;
}

/// Makes `deleted` all the rows of a data file that are.
void SetDeleted(const Table& table, const DataFile& data, const Positions& deleted, DeleteFiles& files,
                FileChanges& changes) {
  const Positions before = files.Read(data, table.DeletesOf(data));
  if (std::ranges::includes(deleted, before)) {
    Positions more;
    std::ranges::set_difference(deleted, before, std::back_inserter(more));
    DeleteRows(table, data, std::move(more), files, changes);
    return;
  }
  changes.removed.append_range(table.DeletesOf(data));
  if (!deleted.empty()) changes.added.push_back(files.Write(data, deleted));
}

}  // namespace

std::string ClaimOn(const Path& file, const Path& folder) {
  return Digest::Of(file.lexically_relative(folder.parent_path()).native()).Hex();
}

std::vector<Path> GuestsIn(FileSystem& files, const Path& receipt) {
  const Path folder = receipt.parent_path().parent_path();
  std::vector<Path> guests;
  for (const nlohmann::json& name : nlohmann::json::parse(ReadChecked(files, receipt), nullptr, false)) {
    if (name.is_string()) guests.push_back(folder / name.get<std::string>());
  }
  return guests;
}

ClientSnapshot::ClientSnapshot(const Table& table, TableMetadata metadata, const Snapshot& snapshot)
    : table_(table), confined_(std::make_unique<Confined>(table.file_system(), table.Folder() / "metadata")) {
  metadata.is_foreign = true;
  metadata.snapshots = {snapshot};
  SetTotals({}, metadata.snapshots[0]);
  const auto view = std::make_shared<Table>(*confined_, table.metadata_file(), std::move(metadata));
  view->Inherit(&table);
  view_ = view;
}

DataFile ClientSnapshot::Admitted(const DataFile& file) const {
  const Path path = view_->Locate(file.path);
  CheckBelow(path, table_.Folder() / "data");
  if (FileStamp::Of(path))
    Fail(ErrorKind::kUnsupported, "{} is the lake's own, and comes back only by ROLLBACK TABLE or a merge", file.path);
  if (file.IsDeletes() || file.rows < 0 || !IsSameSpec(*file.spec, view_->metadata().partitioning))
    Fail(ErrorKind::kInvalid, "{} is not a data file with the table's partitioning", file.path);
  DataFile admitted = file;
  admitted.path = UriOf(path);
  return admitted;
}

FileChanges ClientSnapshot::Changes(DeleteFiles& theirs, DeleteFiles& ours) const {
  std::map<Path, const DataFile*> unseen;
  for (const DataFile* file : table_.DataFiles()) unseen[table_.Locate(file->path)] = file;
  FileChanges changes{.of_client = view_->metadata().Current()};
  std::set<Path> seen;
  for (const DataFile* file : view_->DataFiles()) {
    const Path path = view_->Locate(file->path);
    if (!seen.insert(path).second) Fail(ErrorKind::kInvalid, "The snapshot lists {} twice", file->path);
    const auto own = unseen.extract(path);
    const std::span<const DataFile* const> deletes = view_->DeletesOf(*file);
    if (own && PathsOf(deletes) == PathsOf(table_.DeletesOf(*own.mapped()))) continue;
    const DataFile data = own ? *own.mapped() : Admitted(*file);
    for (const DataFile* each : deletes) CheckBelow(view_->Locate(each->path), table_.Folder() / "data");
    const Positions deleted = theirs.Read(*file, deletes);
    if (!deleted.empty() && (deleted.front() < 0 || deleted.back() >= data.rows))
      Fail(ErrorKind::kInvalid, "The snapshot deletes rows that {} lacks", file->path);
    if (own) {
      SetDeleted(table_, *own.mapped(), deleted, ours, changes);
    } else if (std::ssize(deleted) < data.rows) {
      changes.added.push_back(data);
      if (!deleted.empty()) changes.added.push_back(ours.Write(data, deleted));
    }
  }
  for (const auto& [path, file] : unseen) DeleteFile(table_, *file, changes);
  return changes;
}

void ClientSnapshot::WriteReceipt(StagedFiles& staged, const FileChanges& changes, Claims& claims) const {
  std::vector<Path> paths = view_->Listings();
  for (const DataFile& file : changes.added) {
    if (!file.IsDeletes()) claims.emplace(ClaimOn(paths.emplace_back(PathOf(file.path)), table_.Folder()), file.path);
  }
  for (const auto& manifest : view_->manifests()) {
    if (FileStamp::Of(manifest->path())) continue;
    for (const DataFile& file : manifest->files()) {
      if (file.IsDeletes() || file.snapshot == view_->metadata().Current().id)
        paths.push_back(view_->Locate(file.path));
    }
  }
  std::set<std::string> names;
  for (const Path& path : paths) {
    if (IsBelow(path, table_.Folder()) && !FileStamp::Of(path)) names.insert(path.lexically_relative(table_.Folder()));
  }
  const Path receipt = staged.Write(table_.Folder() / "metadata", "", kReceiptExtension, nlohmann::json(names).dump());
  claims.emplace(ClaimOn(receipt, table_.Folder()), receipt);
}

}  // namespace mirrorlake::iceberg

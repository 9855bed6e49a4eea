// The part of `Session` that serves other engines.

#include <nlohmann/json.hpp>

#include "engine/catalog/lake_transaction.h"
#include "engine/session_parts.h"
#include "engine/write/client_writes.h"
#include "engine/write/delete_files.h"
#include "iceberg/relocation.h"

namespace mirrorlake::engine {

iceberg::TableMetadata Session::Publish(const catalog::Content& table) {
  OpenLake& lake = parts_->lake;
  const TablePtr opened = WithOurErrors([&] { return lake.Table(table.definition); });
  const iceberg::Table& version = opened->iceberg();
  iceberg::TableMetadata metadata = version.metadata();
  metadata.location = iceberg::UriOf(version.Folder());
  if (!HasOldPaths(version)) {
    std::erase_if(metadata.snapshots,
                  [&](const iceberg::Snapshot& each) { return !each.manifest_list.starts_with(metadata.location); });
    return metadata;
  }
  // No commit has these files, so the next vacuum takes them.
  const string subject = "relisted " + version.metadata_file().string();
  if (const std::optional<string> known = lake.catalog().notes().Find(subject)) {
    metadata.snapshots = {nlohmann::json::parse(*known).get<iceberg::Snapshot>()};
    const Path list = PathOf(metadata.Current().manifest_list);
    if (std::ranges::contains(lake.storage().files.List(list.parent_path()), list,
                              &mirrorlake::FileSystem::Entry::path))
      return metadata;
  }
  StagedFiles staged(lake.storage().files, lake.catalog().pins());
  parts_->Inspect([&] {
    ParquetDeleteFiles deletes(parts_->context, *opened, staged);
    metadata.snapshots = {Relist(version, deletes, staged)};
  });
  lake.catalog().notes().Put(subject, nlohmann::json(metadata.Current()).dump());
  staged.Keep();
  return metadata;
}

std::vector<std::string> Session::Relocate() {
  std::vector<std::string> names;
  Parts::Atomically atomically(*parts_);
  parts_->Inspect([&] {
    LakeTransaction& transaction = LakeTransaction::Of(parts_->context);
    transaction.CheckWritable(transaction.InUse());
    for (const auto& [key, content] : transaction.All()) {
      if (content->kind != catalog::ContentKind::kTable) continue;
      const TablePtr table = parts_->lake.Table(content->definition);
      if (!HasOldPaths(table->iceberg())) continue;
      ParquetDeleteFiles deletes(parts_->context, *table, transaction.staged());
      const RowChanges changes{.files = Relocation(table->iceberg(), deletes)};
      transaction.PutVersion(transaction.InUse(), key, table->With(changes, transaction.staged()));
      names.push_back(content->FullName());
    }
  });
  atomically.Commit();
  return names;
}

std::string Session::Admit(const catalog::Content* table, iceberg::ClientCommit commit, StagedFiles& staged,
                           Claims& claims) {
  OpenLake& lake = parts_->lake;
  string definition;
  parts_->Inspect([&] {
    const Path unwritten = lake.TablesFolder() / commit.next.uuid / "metadata" / "unwritten";
    const TablePtr before = table != nullptr ? lake.Table(table->definition)
                                             : std::make_shared<LakeTable>(std::make_shared<iceberg::Table>(
                                                   lake.storage().files, unwritten, commit.next));
    // Those that were published may be others.
    commit.next.snapshots = before->iceberg().metadata().snapshots;
    definition = lake.Remember(engine::Admit(parts_->context, before, std::move(commit), staged, claims));
  });
  return definition;
}

}  // namespace mirrorlake::engine

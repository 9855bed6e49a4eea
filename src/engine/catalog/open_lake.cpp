#include "engine/catalog/open_lake.h"

#include <ranges>

#include "engine/scan/block_reader.h"
#include "engine/skipping/table_layout.h"
#include "engine/write/merge_tables.h"

namespace mirrorlake::engine {
namespace {

/// Dropped tables are never asked for again, so the cache starts afresh when it has grown this large.
constexpr std::size_t kTablesRemembered = 4096;
/// Enough for the three versions of a merge, and for a few branches in use at once.
constexpr std::size_t kVersionsRemembered = 6;

/// One of these that came of that version, if any.
TablePtr HeirOf(const LakeTable& old, const std::list<TablePtr>& versions) {
  const iceberg::SnapshotId snapshot = old.iceberg().metadata().Current().id;
  for (const TablePtr& each : versions | std::views::reverse) {
    if (std::ranges::contains(each->iceberg().metadata().snapshots, snapshot, &iceberg::Snapshot::id)) return each;
  }
  return nullptr;
}

/// Otherwise a process that runs for long would fill its cache with the files that refreshes and compactions replace.
void ForgetSuperseded(ObjectCache& cache, const LakeTable& old, const LakeTable& heir) try {
  const iceberg::Files gone = iceberg::FilesAdded(heir.iceberg(), old.iceberg());
  TableLayout::Forget(cache, old, gone);
  for (const iceberg::DataFile* file : gone) BlockReader::Forget(cache, *file);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  // A vacuum has taken its manifests. The cache evicts those files in time.
}

}  // namespace

void OpenLake::Use(DatabaseInstance& database) {
  cache_ = &database.GetObjectCache();
  sources_.files().Use(database);
}

TablePtr OpenLake::Table(const std::string& metadata_file) {
  if (metadata_file.starts_with('/') || IsRemote(metadata_file)) return sources_.Iceberg(metadata_file);
  const Path path = storage_.root / metadata_file;
  TablePtr relative;
  {
    const std::scoped_lock lock(mutex_);
    std::list<TablePtr>& versions = tables_[path.parent_path()];
    const auto known =
        std::ranges::find(versions, path, [](const TablePtr& each) { return each->iceberg().metadata_file(); });
    if (known != versions.end()) {
      versions.splice(versions.begin(), versions, known);
      return versions.front();
    }
    if (!versions.empty()) relative = versions.front();
  }
  TablePtr table = std::make_shared<LakeTable>(
      iceberg::Table::Open(storage_.files, path, relative ? &relative->iceberg() : nullptr));
  Remember(table);
  return table;
}

TablePtr OpenLake::Table(ClientContext& context, const catalog::Content& table) {
  return table.source.empty() ? WithDuckErrors([&] { return Table(table.definition); })
                              : sources_.Table(context, table);
}

std::string OpenLake::NameOf(const iceberg::Table& table) const {
  if (!table.is_foreign()) return table.metadata_file().lexically_relative(storage_.root);
  const iceberg::TableMetadata& metadata = table.metadata();
  return iceberg::AtSnapshot(table.metadata_file(), metadata.snapshots.empty() ? "-1" : TextOf(metadata.Current().id));
}

std::string OpenLake::Remember(const TablePtr& table) {
  if (table->iceberg().is_foreign()) return NameOf(table->iceberg());
  const Path& path = table->iceberg().metadata_file();
  std::unique_lock lock(mutex_);
  if (tables_.size() >= kTablesRemembered) tables_.clear();
  std::list<TablePtr>& versions = tables_[path.parent_path()];
  versions.push_front(table);
  if (versions.size() > kVersionsRemembered) {
    const TablePtr old = std::move(versions.back());
    versions.pop_back();
    const TablePtr heir = HeirOf(*old, versions);
    lock.unlock();
    if (heir) ForgetSuperseded(*cache_, *old, *heir);
  }
  return NameOf(table->iceberg());
}

void OpenLake::Record(const TablePtr& table, catalog::Materialization& materialization) {
  materialization.metadata_file = Remember(table);
  materialization.rows = table->iceberg().rows();
  materialization.bytes = table->iceberg().bytes();
}

catalog::TableMerger OpenLake::TableMerger(ClientContext& context, StagedFiles& staged) {
  return [this, &context, &staged](const string& base, const string& ours, const string& theirs) {
    return WithOurErrors(
        [&] { return Remember(MergeTables(context, *Table(base), *Table(ours), *Table(theirs), staged)); });
  };
}

}  // namespace mirrorlake::engine

#include "lake/table_functions.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "catalog/history.h"
#include "iceberg/table.h"
#include "lake/system_columns.h"

namespace mirrorlake::lake {
namespace {

using iceberg::DataFile;
using iceberg::SnapshotId;
using Map = SystemTable::Map;
using TablePtr = iceberg::Table::Ptr;
using enum SystemTable::Type;

TablePtr Open(const SystemView& view, const catalog::Content& table) {
  return iceberg::Table::Open(view.storage.files, view.storage.root / table.definition);
}

Value IdOrNull(SnapshotId id) { return id == SnapshotId{} ? Value() : static_cast<std::int64_t>(id); }

/// A snapshot, as a commit made it current.
struct Event {
  iceberg::Snapshot snapshot;
  std::int64_t time_us = 0;
  bool was_current = false;
  bool is_ancestor = false;
};

/// Oldest first.
std::vector<Event> EventsOf(const SystemView& view) {
  std::vector<Event> events;
  std::map<SnapshotId, SnapshotId> parents;
  const auto visit = [&](const catalog::TableVersion& version, const catalog::State&) {
    const TablePtr table = Open(view, *version.table);
    for (const iceberg::Snapshot& listed : table->metadata().snapshots) parents[listed.id] = listed.parent;
    Event& event = events.emplace_back(table->metadata().Current(), version.time_us, version.was_current);
    event.snapshot.manifest_list = table->Locate(event.snapshot.manifest_list);
    return true;
  };
  if (const catalog::ContentPtr table = view.state.contents.Find(view.table->Key(), view.table->id))
    WalkVersions(view.catalog, view.state, table, visit);
  std::set<SnapshotId> ancestors;
  for (SnapshotId id = events.empty() ? SnapshotId{} : events[0].snapshot.id; ancestors.insert(id).second;)
    id = parents[id];
  for (Event& event : events) event.is_ancestor = ancestors.contains(event.snapshot.id);
  std::ranges::reverse(events);
  return events;
}

SystemTable History() {
  using E = const Event&;
  const auto list = [](const SystemView& view) {
    std::vector<Event> events = EventsOf(view);
    SnapshotId last{};
    std::erase_if(events, [&](E event) {
      return !event.was_current || std::exchange(last, event.snapshot.id) == event.snapshot.id || last == SnapshotId{};
    });
    return events;
  };
  return TableOf<Event>("table_history", list,
                        {{"made_current_at", kPreciseTime, &Event::time_us},
                         {"snapshot_id", kInteger, [](E e) { return IdOrNull(e.snapshot.id); }},
                         {"parent_id", kInteger, [](E e) { return IdOrNull(e.snapshot.parent); }},
                         {"is_current_ancestor", kBoolean, &Event::is_ancestor}});
}

SystemTable Snapshots() {
  using E = const Event&;
  const auto list = [](const SystemView& view) {
    std::vector<Event> events = EventsOf(view);
    std::set<SnapshotId> seen = {SnapshotId{}};
    std::erase_if(events, [&](E event) { return !seen.insert(event.snapshot.id).second; });
    return events;
  };
  return TableOf<Event>("table_snapshot", list,
                        {{"committed_at", kPreciseTime, &Event::time_us},
                         {"snapshot_id", kInteger, [](E e) { return IdOrNull(e.snapshot.id); }},
                         {"parent_id", kInteger, [](E e) { return IdOrNull(e.snapshot.parent); }},
                         {"operation", kText, [](E e) { return e.snapshot.summary.at("operation"); }},
                         {"manifest_list", kText, [](E e) { return e.snapshot.manifest_list; }},
                         {"summary", kMap, [](E e) { return e.snapshot.summary; }}});
}

struct ListedFile {
  TablePtr table;
  const DataFile* file;
  const SystemView* view;

  std::string Partition() const {
    const iceberg::TableMetadata& metadata = table->metadata();
    std::vector<std::string> parts;
    for (const iceberg::PartitionField& field : metadata.partitioning) {
      const std::optional<Scalar>& value = file->partition.at(parts.size());
      parts.push_back(field.name + "=" + (value ? view->text_of(metadata.TypeOf(field), *value) : "NULL"));
    }
    return "{" + Join(parts, ", ") + "}";
  }

  /// By column name, what is known.
  template <class Metric>
  Map Metrics(std::optional<Metric> iceberg::ColumnMetrics::* metric) const {
    Map known;
    for (const iceberg::Field& column :
         (file->IsDeletes() ? iceberg::DeleteFileSchema() : table->metadata().schema).columns) {
      const std::optional<Metric>& value = file->MetricsOf(column.id).*metric;
      if (!value) continue;
      if constexpr (std::is_same_v<Metric, Scalar>) {
        known[column.name] = view->text_of(column.type, *value);
      } else {
        known[column.name] = std::to_string(*value);
      }
    }
    return known;
  }
};

std::vector<ListedFile> FilesOf(const SystemView& view) {
  const TablePtr table = Open(view, *view.table);
  std::vector<ListedFile> files;
  for (const auto& manifest : table->manifests()) {
    for (const DataFile& file : manifest->files()) files.push_back({table, &file, &view});
  }
  return files;
}

SystemTable Files() {
  using F = const ListedFile&;
  using iceberg::ColumnMetrics;
  const auto value_counts = [](F f) {
    Map counts = f.Metrics(&ColumnMetrics::null_count);
    for (auto& [column, count] : counts) count = std::to_string(f.file->rows);
    return counts;
  };
  return WithEmpty(
      TableOf<ListedFile>(
          "table_files", [](const SystemView& view) { return FilesOf(view); },
          {{"content", kText, [](F f) { return f.file->IsDeletes() ? "POSITION_DELETES" : "DATA"; }},
           {"file_path", kText, [](F f) { return f.table->Locate(f.file->path).string(); }},
           {"file_format", kText, [](F) { return "PARQUET"; }},
           {"partition", kText, &ListedFile::Partition},
           {"record_count", kInteger, [](F f) { return f.file->rows; }},
           {"file_size_in_bytes", kInteger, [](F f) { return f.file->bytes; }},
           {"value_counts", kMap, value_counts},
           {"null_value_counts", kMap, [](F f) { return f.Metrics(&ColumnMetrics::null_count); }},
           {"nan_value_counts", kMap, [](F f) { return f.Metrics(&ColumnMetrics::nan_count); }},
           {"lower_bounds", kMap, [](F f) { return f.Metrics(&ColumnMetrics::lower); }},
           {"upper_bounds", kMap, [](F f) { return f.Metrics(&ColumnMetrics::upper); }},
           {"sort_order_id", kInteger,
            [](F f) { return f.file->IsDeletes() ? Value() : std::int64_t{f.table->metadata().SortOrderId()}; }},
           {"spec_id", kInteger, [](F) { return std::int64_t{0}; }}}),
      {{"column_sizes", kMap}, {"split_offsets", kTexts}, {"equality_ids", kTexts}});
}

SystemTable Partitions() {
  struct Partition {
    std::string name;
    std::int64_t rows = 0;
    std::int64_t files = 0;
  };
  const auto list = [](const SystemView& view) {
    std::map<std::pair<std::string, std::string>, Partition> by_name;
    for (const ListedFile& each : FilesOf(view)) {
      const std::string name = each.Partition();
      Partition& partition = by_name.try_emplace({name, each.file->PartitionKey()}, name).first->second;
      partition.rows += each.file->IsDeletes() ? -each.file->rows : each.file->rows;
      partition.files += each.file->IsDeletes() ? 0 : 1;
    }
    const auto partitions = std::views::values(by_name);
    return std::vector<Partition>(partitions.begin(), partitions.end());
  };
  return TableOf<Partition>("table_partitions", list,
                            {{"partition", kText, &Partition::name},
                             {"record_count", kInteger, &Partition::rows},
                             {"file_count", kInteger, &Partition::files},
                             {"spec_id", kInteger, [](const Partition&) { return std::int64_t{0}; }}});
}

SystemTable Manifests() {
  using Manifest = std::shared_ptr<const iceberg::Manifest>;
  using M = const Manifest&;
  return TableOf<Manifest>("table_manifests",
                           [](const SystemView& view) { return Open(view, *view.table)->manifests(); },
                           {{"content", kText, [](M m) { return m->entry().has_deletes ? "DELETES" : "DATA"; }},
                            {"path", kText, [](M m) { return m->path().string(); }},
                            {"length", kInteger, [](M m) { return m->entry().bytes; }},
                            {"added_snapshot_id", kInteger, [](M m) { return IdOrNull(m->entry().snapshot); }},
                            {"added_data_files_count", kInteger, [](M m) { return m->entry().added_files; }},
                            {"existing_data_files_count", kInteger, [](M m) { return m->entry().existing_files; }},
                            {"deleted_data_files_count", kInteger, [](M m) { return m->entry().removed_files; }}});
}

}  // namespace

std::vector<SystemTable> TableFunctions() {
  std::vector<SystemTable> functions = {History(), Snapshots(), Files(), Partitions(), Manifests()};
  for (SystemTable& function : functions) function.is_function = true;
  return functions;
}

}  // namespace mirrorlake::lake

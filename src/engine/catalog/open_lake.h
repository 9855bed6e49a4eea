#pragma once

#include <duckdb/storage/storage_extension.hpp>

#include <list>
#include <map>
#include <mutex>

#include "catalog/merge.h"
#include "engine/engine.h"
#include "engine/source/open_sources.h"

namespace mirrorlake::engine {

/// What all sessions of a lake share. Thread-safe.
class OpenLake final : public StorageExtensionInfo {
 public:
  /// Judging freshness takes the planner, which is built on this catalog.
  using HealthTest = ReflectionHealth (*)(ClientContext&, const catalog::Reflection&);

  OpenLake(const Storage& storage, catalog::Catalog& catalog, std::vector<SystemTable> system_tables,
           HealthTest health_of, Clock clock)
      : storage_(storage),
        catalog_(catalog),
        system_tables_(std::move(system_tables)),
        health_of_(health_of),
        clock_(std::move(clock)),
        sources_(catalog, storage) {}

  const Storage& storage() const { return storage_; }
  catalog::Catalog& catalog() const { return catalog_; }
  const std::vector<SystemTable>& system_tables() const { return system_tables_; }
  ReflectionHealth HealthOf(ClientContext& context, const catalog::Reflection& reflection) const {
    return health_of_(context, reflection);
  }
  int64_t Now() const { return clock_(); }
  Path TablesFolder() const { return storage_.root / kTablesFolder; }
  Path ReflectionsFolder() const { return storage_.root / kReflectionsFolder; }

  /// Grows whenever one session may have changed a setting for all.
  std::atomic<uint64_t>& settings_version() { return settings_version_; }
  OpenSources& sources() { return sources_; }
  /// Before any table is opened.
  void Use(DatabaseInstance& database);

  /// `metadata_file` is as the catalog keeps it: relative to the lake, unless the table is foreign.
  TablePtr Table(const std::string& metadata_file);
  /// Null if it is in a source that has no such table.
  TablePtr Table(ClientContext& context, const catalog::Content& table);
  /// The name by which `Table` finds it.
  std::string NameOf(const iceberg::Table& table) const;
  /// Returns the name by which `Table` will find a version that was just written.
  std::string Remember(const TablePtr& table);
  /// Makes a version that was just written that of a materialization.
  void Record(const TablePtr& table, catalog::Materialization& materialization);
  catalog::TableMerger TableMerger(ClientContext& context, StagedFiles& staged);

 private:
  const Storage& storage_;
  catalog::Catalog& catalog_;
  std::vector<SystemTable> system_tables_;
  HealthTest health_of_;
  Clock clock_;
  OpenSources sources_;
  std::atomic<uint64_t> settings_version_ = 0;
  ObjectCache* cache_ = nullptr;
  std::mutex mutex_;
  /// By metadata folder, the versions last used, the latest first.
  std::map<Path, std::list<TablePtr>> tables_;
};

}  // namespace mirrorlake::engine

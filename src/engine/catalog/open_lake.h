#pragma once

#include <duckdb/storage/storage_extension.hpp>

#include <map>
#include <mutex>

#include "engine/system_table.h"
#include "engine/table/lake_table.h"

namespace mirrorlake::engine {

/// What all sessions of a lake share. Thread-safe.
class OpenLake final : public StorageExtensionInfo {
 public:
  /// Judging freshness takes the planner, which is built on this catalog.
  using FreshnessTest = bool (*)(ClientContext&, const catalog::Reflection&);

  OpenLake(Path root, catalog::Catalog& catalog, std::vector<SystemTable> system_tables, FreshnessTest is_fresh)
      : root_(std::move(root)), catalog_(catalog), system_tables_(std::move(system_tables)), is_fresh_(is_fresh) {}

  catalog::Catalog& catalog() const { return catalog_; }
  const std::vector<SystemTable>& system_tables() const { return system_tables_; }
  bool IsFresh(ClientContext& context, const catalog::Reflection& reflection) const {
    return is_fresh_(context, reflection);
  }
  Path TablesFolder() const { return root_ / "tables"; }
  Path ReflectionsFolder() const { return root_ / "reflections"; }

  /// `metadata_file` is relative to the lake, as the catalog keeps it.
  TablePtr Table(const std::string& metadata_file);
  /// Returns the name by which `Table` will find a version that was just written.
  std::string Remember(const TablePtr& table);

 private:
  Path root_;
  catalog::Catalog& catalog_;
  std::vector<SystemTable> system_tables_;
  FreshnessTest is_fresh_;
  std::mutex mutex_;
  /// The version last used, by metadata folder.
  std::map<Path, TablePtr> tables_;
};

}  // namespace mirrorlake::engine

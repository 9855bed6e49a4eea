#pragma once

#include "engine/catalog/open_lake.h"

namespace mirrorlake::engine {

/// The kind whose namespace DuckDB searches for an entry of this type, if the lake has such.
std::optional<catalog::ContentKind> KindOf(CatalogType type);
CatalogType TypeOf(catalog::ContentKind kind);

/// How the catalog keeps a view, a macro or a type.
std::string DefinitionOf(const CreateInfo& info);

/// DuckDB's form of anything that a schema holds.
std::shared_ptr<CatalogEntry> MakeEntry(SchemaCatalogEntry& schema, const catalog::Content& content, OpenLake& lake);

class TableEntry final : public TableCatalogEntry {
 public:
  TableEntry(SchemaCatalogEntry& owner, CreateTableInfo& info, std::string key, TablePtr table)
      : TableCatalogEntry(owner.catalog, owner, info), key_(std::move(key)), table_(std::move(table)) {}

  const std::string& key() const { return key_; }
  const TablePtr& table() const { return table_; }

  using TableCatalogEntry::GetScanFunction;
  TableFunction GetScanFunction(ClientContext& context, unique_ptr<FunctionData>& bind_data) override;
  unique_ptr<BaseStatistics> GetStatistics(ClientContext& context, column_t column) override;
  TableStorageInfo GetStorageInfo(ClientContext& context) override;
  virtual_column_map_t GetVirtualColumns() const override;

 private:
  std::string key_;
  TablePtr table_;
};

}  // namespace mirrorlake::engine

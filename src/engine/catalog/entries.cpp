#include "engine/catalog/entries.h"

#include <duckdb/catalog/catalog_entry/scalar_macro_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_macro_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/type_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/parser/parsed_data/create_macro_info.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/planner/operator/logical_update.hpp>
#include <duckdb/storage/table_storage_info.hpp>

#include "base/text.h"
#include "engine/common/serial.h"
#include "engine/scan/lake_scan.h"

namespace mirrorlake::engine {
namespace {

using catalog::ContentKind;

/// It is bound when it is first used, so that one whose tables are gone harms nothing else. Listings of all columns
/// give it none.
class ViewEntry final : public ViewCatalogEntry {
 public:
  using ViewCatalogEntry::ViewCatalogEntry;

  void BindView(ClientContext& context, BindViewAction action) override {
    try {
      ViewCatalogEntry::BindView(context, action);
    } catch (const std::exception&) {
      if (action == BindViewAction::FORCE_REBIND || context.interrupted) throw;
      has_failed_ = true;
    }
  }

  shared_ptr<ViewColumnInfo> GetColumnInfo() const override {
    shared_ptr<ViewColumnInfo> columns = ViewCatalogEntry::GetColumnInfo();
    return columns || !has_failed_ ? columns : make_shared_ptr<ViewColumnInfo>();
  }

 private:
  std::atomic<bool> has_failed_ = false;
};

std::shared_ptr<CatalogEntry> MakeView(SchemaCatalogEntry& schema, const catalog::Content& content) {
  Parser parser;
  parser.ParseQuery(content.definition);
  if (parser.statements.size() != 1 || parser.statements[0]->type != StatementType::CREATE_STATEMENT) {
    throw IOException("The stored definition of view %s is not one CREATE VIEW", content.FullName());
  }
  auto& info = parser.statements[0]->Cast<CreateStatement>().info->Cast<CreateViewInfo>();
  info.view_name = content.name;
  return std::make_shared<ViewEntry>(schema.catalog, schema, info);
}

}  // namespace

std::optional<ContentKind> KindOf(CatalogType type) {
  switch (type) {
    case CatalogType::TABLE_ENTRY: return ContentKind::kTable;
    case CatalogType::VIEW_ENTRY: return ContentKind::kView;
    case CatalogType::SCALAR_FUNCTION_ENTRY:
    case CatalogType::AGGREGATE_FUNCTION_ENTRY:
    case CatalogType::MACRO_ENTRY: return ContentKind::kMacro;
    case CatalogType::TABLE_FUNCTION_ENTRY:
    case CatalogType::TABLE_MACRO_ENTRY: return ContentKind::kTableMacro;
    case CatalogType::TYPE_ENTRY: return ContentKind::kType;
    default: return std::nullopt;
  }
}

CatalogType TypeOf(ContentKind kind) {
  switch (kind) {
    case ContentKind::kSchema: return CatalogType::SCHEMA_ENTRY;
    case ContentKind::kTable: return CatalogType::TABLE_ENTRY;
    case ContentKind::kView: return CatalogType::VIEW_ENTRY;
    case ContentKind::kMacro: return CatalogType::MACRO_ENTRY;
    case ContentKind::kTableMacro: return CatalogType::TABLE_MACRO_ENTRY;
    default: return CatalogType::TYPE_ENTRY;
  }
}

std::string DefinitionOf(const CreateInfo& info) {
  if (info.type != CatalogType::VIEW_ENTRY) return ToSerial(info);
  // As it was written: printing a query back can change the names of its columns.
  return info.sql.empty() ? info.ToString() : info.sql;
}

std::shared_ptr<CatalogEntry> MakeEntry(ClientContext& context, SchemaCatalogEntry& schema, const Found& found,
                                        OpenLake& lake) {
  const catalog::Content& content = *found.content;
  if (content.kind == ContentKind::kView) return MakeView(schema, content);
  if (content.kind == ContentKind::kTable) {
    TablePtr table = lake.Table(context, content);
    if (!table) return nullptr;
    CreateTableInfo info(schema, content.name);
    table->Describe(info);
    return std::make_shared<TableEntry>(schema, info, found, std::move(table));
  }
  const unique_ptr<CreateInfo> info = FromSerial<CreateInfo>(content.definition);
  if (content.kind == ContentKind::kType) {
    return std::make_shared<TypeCatalogEntry>(schema.catalog, schema, info->Cast<CreateTypeInfo>());
  }
  if (content.kind == ContentKind::kMacro) {
    return std::make_shared<ScalarMacroCatalogEntry>(schema.catalog, schema, info->Cast<CreateMacroInfo>());
  }
  return std::make_shared<TableMacroCatalogEntry>(schema.catalog, schema, info->Cast<CreateMacroInfo>());
}

string QualifiedName(const catalog::Content& dataset) {
  return std::format("{}.{}.{}", dataset.source.empty() ? kCatalogName : QuoteName(dataset.source),
                     QuoteName(dataset.schema), QuoteName(dataset.name));
}

TableFunction TableEntry::GetScanFunction(ClientContext& context, unique_ptr<FunctionData>& bind_data) {
  auto target = make_uniq<ScanTarget>();
  target->table = table_;
  target->name = found_.content->FullName();
  target->key = found_.content->Key();
  target->reference = found_.reference;
  target->entry = this;
  target->Enrol(context);
  bind_data = std::move(target);
  return LakeScan();
}

unique_ptr<BaseStatistics> TableEntry::GetStatistics(ClientContext& /*context*/, column_t column) {
  return table_->Statistics(column);
}

TableStorageInfo TableEntry::GetStorageInfo(ClientContext& /*context*/) {
  TableStorageInfo info;
  info.cardinality = static_cast<idx_t>(table_->iceberg().rows());
  return info;
}

void TableEntry::BindUpdateConstraints(Binder& /*binder*/, LogicalGet& get, LogicalProjection& projection,
                                       LogicalUpdate& update, ClientContext& /*context*/) {
  physical_index_set_t all;
  for (const ColumnDefinition& column : columns.Physical()) all.insert(column.Physical());
  update.update_is_del_and_insert = true;
  LogicalUpdate::BindExtraColumns(*this, get, projection, update, all);
}

virtual_column_map_t TableEntry::GetVirtualColumns() const { return VirtualColumnsOf(*table_); }

vector<column_t> TableEntry::GetRowIdColumns() const {
  if (table_->source_rows() != nullptr) WithDuckErrors([&] { catalog::RefuseWrite(found_.content->source); });
  return TableCatalogEntry::GetRowIdColumns();
}

}  // namespace mirrorlake::engine

#include "engine/catalog/lake_catalog.h"

#include <duckdb/catalog/default/default_schemas.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/parser/parsed_data/create_schema_info.hpp>
#include <duckdb/parser/parsed_data/drop_info.hpp>
#include <duckdb/planner/operator/logical_create_table.hpp>
#include <duckdb/planner/operator/logical_insert.hpp>
#include <duckdb/storage/database_size.hpp>

#include "base/text.h"
#include "engine/catalog/entries.h"
#include "engine/catalog/schema_entry.h"
#include "engine/common/statement_state.h"
#include "engine/write/write_plan.h"

namespace mirrorlake::engine {
namespace {

using catalog::ContentKind;
using catalog::ContentPtr;

string SchemaKey(const string& name) { return catalog::KeyOf(ContentKind::kSchema, name, ""); }

StagedFiles& TransactionFiles(ClientContext& context) { return LakeTransaction::Of(context).staged(); }

/// It reports no version, so DuckDB binds a prepared statement again at each execution, which keeps it fresh.
class LakeCatalog final : public Catalog {
 public:
  LakeCatalog(AttachedDatabase& database, OpenLake& lake) : Catalog(database), lake_(lake) {}

  using Catalog::Initialize;
  void Initialize(bool /*load_builtin*/) override {}
  string GetCatalogType() override { return kStorageType; }
  bool InMemory() override { return false; }
  string GetDBPath() override { return lake_.TablesFolder().parent_path(); }
  DatabaseSize GetDatabaseSize(ClientContext& /*context*/) override { return {}; }
  void OnDetach(ClientContext& /*context*/) override {}

  optional_ptr<SchemaCatalogEntry> LookupSchema(CatalogTransaction transaction, const EntryLookupInfo& lookup,
                                                OnEntryNotFound if_not_found) override {
    const string& name = lookup.GetEntryName();
    for (const char* permanent : {catalog::kMainSchema, kSystemSchema}) {
      if (EqualsIgnoringCase(name, permanent)) return Schema(permanent);
    }
    const ContentPtr content =
        transaction.transaction ? transaction.transaction->Cast<LakeTransaction>().Find(SchemaKey(name)) : nullptr;
    if (content) return Schema(content->schema);
    if (if_not_found == OnEntryNotFound::RETURN_NULL) return nullptr;
    throw CatalogException(lookup.GetErrorContext(), "Schema with name %s does not exist!", name);
  }

  /// `sys` is left out, so that lists of tables show only the user's.
  void ScanSchemas(ClientContext& context, std::function<void(SchemaCatalogEntry&)> visit) override {
    for (const auto& [key, content] : LakeTransaction::Of(context).All()) {
      if (content->kind == ContentKind::kSchema) visit(Schema(content->schema));
    }
  }

  optional_ptr<CatalogEntry> CreateSchema(CatalogTransaction transaction, CreateSchemaInfo& info) override {
    auto& ours = transaction.transaction->Cast<LakeTransaction>();
    if (DefaultSchemaGenerator::IsDefaultSchema(info.schema))
      throw CatalogException("Cannot create the built-in schema %s", info.schema);
    if (LookupSchema(transaction, {CatalogType::SCHEMA_ENTRY, info.schema}, OnEntryNotFound::RETURN_NULL)) {
      if (info.on_conflict == OnCreateConflict::IGNORE_ON_CONFLICT) return nullptr;
      if (info.on_conflict != OnCreateConflict::REPLACE_ON_CONFLICT)
        throw CatalogException::EntryAlreadyExists(CatalogType::SCHEMA_ENTRY, info.schema);
      Drop(ours, info.schema, /*cascade=*/false);
    }
    ours.Put(SchemaKey(info.schema), std::make_shared<catalog::Content>(ContentKind::kSchema, NewUuid(), info.schema));
    return Schema(info.schema);
  }

  PhysicalOperator& PlanCreateTableAs(ClientContext& context, PhysicalPlanGenerator& planner, LogicalCreateTable& op,
                                      PhysicalOperator& rows) override {
    if (const ErrorData refusal = SupportsCreateTable(*op.info); refusal.HasError()) refusal.Throw();
    const StatementState& statement = CurrentStatement(context);
    WriteTarget target = statement.build != nullptr ? NewMaterialization(op.info->Base(), *statement.build)
                                                    : NewTable(context, op.schema.Cast<SchemaEntry>(), op.info->Base());
    return PlanWrite(context, planner, rows, std::move(target));
  }

  PhysicalOperator& PlanInsert(ClientContext& context, PhysicalPlanGenerator& planner, LogicalInsert& op,
                               optional_ptr<PhysicalOperator> rows) override {
    const auto* entry = dynamic_cast<const TableEntry*>(&op.table);
    if (entry == nullptr)
      throw CatalogException("Cannot insert into %s.%s, which is read-only", kSystemSchema, op.table.name);
    if (op.return_chunk) RefuseFeature("RETURNING");
    if (op.on_conflict_info.action_type != OnConflictAction::THROW) RefuseFeature("ON CONFLICT");
    if (!op.column_index_map.empty()) rows = planner.ResolveDefaultsProjection(op, *rows);
    const auto append = [key = entry->key()](ClientContext& client, const NewRows& added) {
      LakeTransaction::Of(client).Append(key, added);
    };
    return PlanWrite(context, planner, *rows, {entry->table(), entry->name, TransactionFiles, append});
  }

  using Catalog::PlanDelete;
  using Catalog::PlanUpdate;
  PhysicalOperator& PlanDelete(ClientContext& /*context*/, PhysicalPlanGenerator& /*planner*/, LogicalDelete& /*op*/,
                               PhysicalOperator& /*rows*/) override {
    RefuseFeature("DELETE");
  }
  PhysicalOperator& PlanUpdate(ClientContext& /*context*/, PhysicalPlanGenerator& /*planner*/, LogicalUpdate& /*op*/,
                               PhysicalOperator& /*rows*/) override {
    RefuseFeature("UPDATE");
  }
  unique_ptr<LogicalOperator> BindCreateIndex(Binder& /*binder*/, CreateStatement& /*statement*/,
                                              TableCatalogEntry& /*table*/,
                                              unique_ptr<LogicalOperator> /*plan*/) override {
    RefuseFeature("An index");
  }

 private:
  SchemaEntry& Schema(const string& name) {
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<SchemaEntry>& schema = schemas_[name];
    if (!schema) {
      CreateSchemaInfo info;
      info.schema = name;
      info.internal = name == catalog::kMainSchema;
      schema = std::make_unique<SchemaEntry>(*this, info, lake_);
    }
    return *schema;
  }

  void DropSchema(ClientContext& context, DropInfo& info) override {
    if (LookupSchema(GetCatalogTransaction(context), {CatalogType::SCHEMA_ENTRY, info.name}, info.if_not_found)) {
      Drop(LakeTransaction::Of(context), info.name, info.cascade);
    }
  }

  static void Drop(LakeTransaction& transaction, const string& schema, bool cascade) {
    if (EqualsIgnoringCase(schema, catalog::kMainSchema) || EqualsIgnoringCase(schema, kSystemSchema)) {
      throw CatalogException("Cannot drop schema %s, which every lake has", schema);
    }
    for (const auto& [key, content] : transaction.All()) {
      if (!EqualsIgnoringCase(content->schema, schema) || content->kind == ContentKind::kSchema) continue;
      if (!cascade)
        throw DependencyException("Cannot drop schema %s, as it holds %s. Use DROP ... CASCADE to drop both", schema,
                                  content->name);
      transaction.Put(key, nullptr);
    }
    transaction.Put(SchemaKey(schema), nullptr);
  }

  WriteTarget NewTable(ClientContext& context, const SchemaEntry& schema, const CreateTableInfo& info) {
    LakeTransaction& transaction = LakeTransaction::Of(context);
    schema.MayCreate(transaction, ContentKind::kTable, info.table, info.on_conflict);
    const TablePtr table =
        LakeTable::Plan(info, CurrentStatement(context).layout, lake_.TablesFolder(), transaction.staged());
    const auto create = [this, &schema, table, name = info.table](ClientContext& client, const NewRows& rows) {
      LakeTransaction& ours = LakeTransaction::Of(client);
      schema.Put(ours, ContentKind::kTable, name, lake_.Remember(table->Append(rows, ours.staged())));
    };
    return {table, info.table, TransactionFiles, create};
  }

  WriteTarget NewMaterialization(const CreateTableInfo& info, MaterializationBuild& build) {
    const TablePtr table = LakeTable::Plan(info, build.definition.layout, lake_.ReflectionsFolder(), build.staged);
    const auto record = [this, &build, table](ClientContext&, const NewRows& rows) {
      const TablePtr filled = table->Append(rows, build.staged);
      build.result.id = filled->iceberg().metadata().uuid;
      build.result.metadata_file = lake_.Remember(filled);
      build.result.rows = filled->iceberg().rows();
      build.result.bytes = filled->iceberg().bytes();
    };
    return {table, build.dataset.name, [&build](ClientContext&) -> StagedFiles& { return build.staged; }, record};
  }

  OpenLake& lake_;
  std::mutex mutex_;
  std::map<string, std::unique_ptr<SchemaEntry>> schemas_;
};

}  // namespace

void RegisterCatalog(DBConfig& config, shared_ptr<OpenLake> lake) {
  auto storage = make_shared_ptr<StorageExtension>();
  storage->storage_info = std::move(lake);
  storage->attach = [](optional_ptr<StorageExtensionInfo> info, ClientContext&, AttachedDatabase& database,
                       const string& name, AttachInfo&, AttachOptions& options) -> unique_ptr<Catalog> {
    if (!options.is_main_database) RefuseFeature("Attaching another lake as " + name);
    return make_uniq<LakeCatalog>(database, static_cast<OpenLake&>(*info));
  };
  storage->create_transaction_manager = [](optional_ptr<StorageExtensionInfo> info, AttachedDatabase& database,
                                           Catalog&) {
    return NewTransactionManager(database, static_cast<OpenLake&>(*info));
  };
  StorageExtension::Register(config, kStorageType, std::move(storage));
}

}  // namespace mirrorlake::engine

#include "engine/catalog/lake_catalog.h"

#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/catalog/default/default_schemas.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_data.hpp>
#include <duckdb/parser/parsed_data/alter_table_info.hpp>
#include <duckdb/parser/parsed_data/create_index_info.hpp>
#include <duckdb/parser/parsed_data/create_schema_info.hpp>
#include <duckdb/parser/parsed_data/drop_info.hpp>
#include <duckdb/planner/operator/logical_create_table.hpp>
#include <duckdb/planner/operator/logical_delete.hpp>
#include <duckdb/planner/operator/logical_empty_result.hpp>
#include <duckdb/planner/operator/logical_insert.hpp>
#include <duckdb/planner/operator/logical_merge_into.hpp>
#include <duckdb/planner/operator/logical_update.hpp>
#include <duckdb/storage/database_size.hpp>

#include "base/text.h"
#include "catalog/sources.h"
#include "engine/catalog/entries.h"
#include "engine/catalog/schema_entry.h"
#include "engine/catalog/system_entry.h"
#include "engine/common/statement_state.h"
#include "engine/scan/lake_scan.h"
#include "engine/write/row_changes.h"
#include "engine/write/write_plan.h"

namespace mirrorlake::engine {
namespace {

using catalog::ContentKind;
using catalog::ContentPtr;

StagedFiles& TransactionFiles(ClientContext& context) { return LakeTransaction::Of(context).staged(); }

/// For a statement that changes the rows of a table.
WriteTarget TargetFor(ClientContext& context, const TableCatalogEntry& table, bool returns_rows) {
  const auto* entry = dynamic_cast<const TableEntry*>(&table);
  if (entry == nullptr) RefuseSystemChange(table.name);
  if (returns_rows) RefuseFeature("RETURNING");
  if (entry->found().is_past) throw BinderException("Cannot write to a snapshot of %s", table.name);
  LakeTransaction::Of(context).CheckWritable(entry->found().reference);
  WriteTarget target{entry->table(), entry->name, TransactionFiles};
  if (FileRewrite* rewrite = CurrentStatement(context).rewrite) {
    target.finish = [rewrite](ClientContext&, RowChanges rows) {
      rewrite->written = std::move(rows.files.added);
      rewrite->new_layout = std::move(rows.new_layout);
    };
    if (const auto& lesson_for = CurrentStatement(context).lesson_for) target.lesson = lesson_for(target.table);
    target.file_bytes = rewrite->file_bytes;
    return target;
  }
  target.finish = [found = entry->found(), before = entry->table()](ClientContext& client, const RowChanges& rows) {
    if (rows.files.IsEmpty()) return;
    LakeTransaction& transaction = LakeTransaction::Of(client);
    transaction.PutVersion(found.reference, found.content->Key(), before->With(rows, transaction.staged()));
  };
  return target;
}

/// The lake's own catalog, or that of one of its sources.
class LakeCatalog final : public Catalog {
 public:
  LakeCatalog(AttachedDatabase& database, OpenLake& lake, string source)
      : Catalog(database), lake_(lake), source_(std::move(source)) {}

  using Catalog::Initialize;
  void Initialize(bool /*load_builtin*/) override {}
  string GetCatalogType() override { return kStorageType; }
  bool InMemory() override { return false; }
  string GetDBPath() override { return source_.empty() ? lake_.storage().root : ""; }
  DatabaseSize GetDatabaseSize(ClientContext& /*context*/) override { return {}; }
  bool SupportsTimeTravel() const override { return true; }
  string GetDefaultSchema() const override {
    const auto sources = lake_.catalog().sources().List();
    return sources->contains(source_) && sources->at(source_).type == catalog::SourceType::kPostgres
               ? "public"
               : catalog::kMainSchema;
  }

  optional_ptr<SchemaCatalogEntry> LookupSchema(CatalogTransaction transaction, const EntryLookupInfo& lookup,
                                                OnEntryNotFound if_not_found) override {
    auto [name, version] = VersionedName::Of(lookup.GetEntryName(), lookup.GetAtClause());
    version.snapshot.reset();
    for (const char* permanent : {catalog::kMainSchema, kSystemSchema}) {
      if (EqualsIgnoringCase(name, permanent) && (source_.empty() || permanent != kSystemSchema))
        return Schema(permanent);
    }
    // A source might have any schema, but USE lake must lead out of it.
    if (!source_.empty() && !EqualsIgnoringCase(name, source_) && if_not_found == OnEntryNotFound::RETURN_NULL &&
        IsCatalogName(name) && transaction.context && IsSearched(*transaction.context))
      return nullptr;
    const ContentPtr content = transaction.transaction && transaction.context
                                   ? Find(*transaction.context, version, SchemaKey(name)).content
                                   : nullptr;
    if (content) return Schema(content->schema);
    if (if_not_found == OnEntryNotFound::RETURN_NULL) return nullptr;
    throw CatalogException(lookup.GetErrorContext(), "Schema with name %s does not exist!", name);
  }

  /// `sys` is left out, so that lists of tables show only the user's.
  void ScanSchemas(ClientContext& context, std::function<void(SchemaCatalogEntry&)> visit) override {
    if (!source_.empty()) return;
    for (const auto& [key, content] : LakeTransaction::Of(context).All()) {
      if (content->kind == ContentKind::kSchema) visit(Schema(content->schema));
    }
  }

  optional_ptr<CatalogEntry> CreateSchema(CatalogTransaction transaction, CreateSchemaInfo& info) override {
    LakeTransaction& ours = LakeTransaction::Of(transaction.GetContext());
    ours.CheckWritable(ours.InUse(source_));
    if (source_.empty() && lake_.catalog().sources().List()->contains(Lowercase(info.schema)))
      throw CatalogException("A schema cannot be named %s, as a source is", info.schema);
    if (DefaultSchemaGenerator::IsDefaultSchema(info.schema))
      throw CatalogException("Cannot create the built-in schema %s", info.schema);
    if (LookupSchema(transaction, {CatalogType::SCHEMA_ENTRY, info.schema}, OnEntryNotFound::RETURN_NULL)) {
      if (info.on_conflict == OnCreateConflict::IGNORE_ON_CONFLICT) return nullptr;
      if (info.on_conflict != OnCreateConflict::REPLACE_ON_CONFLICT)
        throw CatalogException::EntryAlreadyExists(CatalogType::SCHEMA_ENTRY, info.schema);
      Drop(ours, info.schema, /*cascade=*/false);
    }
    ours.Put(SchemaKey(info.schema), catalog::NewSchema(info.schema, source_));
    return Schema(info.schema);
  }

  PhysicalOperator& PlanCreateTableAs(ClientContext& context, PhysicalPlanGenerator& planner, LogicalCreateTable& op,
                                      PhysicalOperator& rows) override {
    if (const ErrorData refusal = SupportsCreateTable(*op.info); refusal.HasError()) refusal.Throw();
    const StatementState& statement = CurrentStatement(context);
    WriteTarget target = statement.build != nullptr ? NewMaterialization(op.info->Base(), *statement.build)
                                                    : NewTable(context, op.schema.Cast<SchemaEntry>(), op.info->Base());
    if (statement.lesson_for && statement.build != nullptr) {
      target.lesson = statement.lesson_for(target.table);
    } else if (statement.lesson_for) {
      // The workload may name the table that is being made.
      op.schema.Cast<SchemaEntry>().Supposing(context, op.info->Base().table, lake_.Remember(target.table),
                                              [&] { target.lesson = statement.lesson_for(target.table); });
    }
    return PlanWrite(context, planner, rows, std::move(target));
  }

  PhysicalOperator& PlanInsert(ClientContext& context, PhysicalPlanGenerator& planner, LogicalInsert& op,
                               optional_ptr<PhysicalOperator> rows) override {
    WriteTarget target = TargetFor(context, op.table, op.return_chunk);
    if (op.on_conflict_info.action_type != OnConflictAction::THROW) RefuseFeature("ON CONFLICT");
    if (!op.column_index_map.empty()) rows = planner.ResolveDefaultsProjection(op, *rows);
    return PlanWrite(context, planner, *rows, std::move(target));
  }

  PhysicalOperator& PlanDelete(ClientContext& context, PhysicalPlanGenerator& planner, LogicalDelete& op) override {
    unique_ptr<LogicalOperator>& rows = op.children[0];
    RowActions actions = ActionsOf(op);
    // Only of its own tables does the lake know the number of rows.
    actions.deletes_all =
        source_.empty() && TargetOf(*rows) != nullptr && rows->Cast<LogicalGet>().table_filters.filters.empty();
    if (actions.deletes_all) rows = make_uniq<LogicalEmptyResult>(std::move(rows));
    return PlanRowChanges(context, planner, planner.CreatePlan(*rows), std::move(actions),
                          TargetFor(context, op.table, op.return_chunk));
  }

  PhysicalOperator& PlanDelete(ClientContext& context, PhysicalPlanGenerator& planner, LogicalDelete& op,
                               PhysicalOperator& rows) override {
    return PlanRowChanges(context, planner, rows, ActionsOf(op), TargetFor(context, op.table, op.return_chunk));
  }

  using Catalog::PlanUpdate;
  PhysicalOperator& PlanUpdate(ClientContext& context, PhysicalPlanGenerator& planner, LogicalUpdate& op,
                               PhysicalOperator& rows) override {
    WriteTarget target = TargetFor(context, op.table, op.return_chunk);
    return PlanRowChanges(context, planner, rows, ActionsOf(op, rows.GetTypes().size()), std::move(target));
  }

  PhysicalOperator& PlanMergeInto(ClientContext& context, PhysicalPlanGenerator& planner, LogicalMergeInto& op,
                                  PhysicalOperator& rows) override {
    WriteTarget target = TargetFor(context, op.table, op.return_chunk);
    return PlanRowChanges(context, planner, rows, ActionsOf(op), std::move(target));
  }

  unique_ptr<LogicalOperator> BindCreateIndex(Binder& /*binder*/, CreateStatement& /*statement*/,
                                              TableCatalogEntry& /*table*/,
                                              unique_ptr<LogicalOperator> /*plan*/) override {
    RefuseFeature("An index");
  }

  unique_ptr<LogicalOperator> BindAlterAddIndex(Binder& /*binder*/, TableCatalogEntry& /*table*/,
                                                unique_ptr<LogicalOperator> /*plan*/,
                                                unique_ptr<CreateIndexInfo> /*index*/,
                                                unique_ptr<AlterTableInfo> /*change*/) override {
    RefuseFeature("A primary key");
  }

 private:
  bool IsCatalogName(const string& name) const {
    return EqualsIgnoringCase(name, kCatalogName) || lake_.catalog().sources().List()->contains(Lowercase(name));
  }

  bool IsSearched(ClientContext& context) const {
    return !ClientData::Get(context).catalog_search_path->GetSchemasForCatalog(GetName()).empty();
  }

  string SchemaKey(const string& name) const { return catalog::KeyIn(source_, ContentKind::kSchema, name, ""); }

  SchemaEntry& Schema(const string& name) {
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<SchemaEntry>& schema = schemas_[name];
    if (!schema) {
      CreateSchemaInfo info;
      info.schema = name;
      info.internal = name == catalog::kMainSchema;
      schema = std::make_unique<SchemaEntry>(*this, info, lake_, source_);
    }
    return *schema;
  }

  void DropSchema(ClientContext& context, DropInfo& info) override {
    if (LookupSchema(GetCatalogTransaction(context), {CatalogType::SCHEMA_ENTRY, info.name}, info.if_not_found)) {
      Drop(LakeTransaction::Of(context), info.name, info.cascade);
    }
  }

  void Drop(LakeTransaction& transaction, const string& schema, bool cascade) const {
    if (EqualsIgnoringCase(schema, catalog::kMainSchema) || EqualsIgnoringCase(schema, kSystemSchema)) {
      throw CatalogException("Cannot drop schema %s, which every lake has", schema);
    }
    for (const auto& [key, content] : transaction.All(SchemaKey(schema).substr(0, SchemaKey(schema).size() - 1))) {
      if (content->kind == ContentKind::kSchema) continue;
      if (!cascade)
        throw DependencyException("Cannot drop schema %s, as it holds %s. Use DROP ... CASCADE to drop both", schema,
                                  content->name);
      transaction.Put(key, nullptr);
    }
    transaction.Put(SchemaKey(schema), nullptr);
  }

  WriteTarget NewTable(ClientContext& context, const SchemaEntry& schema, const CreateTableInfo& info) {
    schema.MayCreate(context, ContentKind::kTable, info.table, info.on_conflict);
    const TablePtr table = schema.PlanTable(context, info);
    const auto create = [this, &schema, table, name = info.table](ClientContext& client, const RowChanges& rows) {
      schema.Put(client, ContentKind::kTable, name, lake_.Remember(table->With(rows, TransactionFiles(client))));
    };
    return {table, VersionedName::Of(info.table).name, TransactionFiles, create};
  }

  WriteTarget NewMaterialization(const CreateTableInfo& info, MaterializationBuild& build) {
    // Reflections compete for a budget, and are mostly read from the cache.
    const TablePtr table = LakeTable::Plan(info, build.definition.layout, lake_.ReflectionsFolder(), build.staged,
                                           {.properties = {{iceberg::kCodecProperty, "zstd"}}});
    const auto record = [this, &build, table](ClientContext&, RowChanges rows) {
      rows.inputs = build.inputs;
      build.result.id = table->iceberg().metadata().uuid;
      lake_.Record(table->With(rows, build.staged), build.result);
    };
    return {table, build.dataset.name, [&build](ClientContext&) -> StagedFiles& { return build.staged; }, record};
  }

  OpenLake& lake_;
  string source_;
  std::mutex mutex_;
  std::map<string, std::unique_ptr<SchemaEntry>> schemas_;
};

}  // namespace

void RegisterCatalog(DBConfig& config, shared_ptr<OpenLake> lake) {
  auto storage = make_shared_ptr<StorageExtension>();
  storage->storage_info = std::move(lake);
  storage->attach = [](optional_ptr<StorageExtensionInfo> info, ClientContext&, AttachedDatabase& database,
                       const string& name, AttachInfo&, AttachOptions& options) -> unique_ptr<Catalog> {
    auto& opened = static_cast<OpenLake&>(*info);
    if (!options.is_main_database && !opened.catalog().sources().List()->contains(name))
      RefuseFeature("Attaching another lake as " + name);
    return make_uniq<LakeCatalog>(database, opened, options.is_main_database ? "" : name);
  };
  storage->create_transaction_manager = [](optional_ptr<StorageExtensionInfo> info, AttachedDatabase& database,
                                           Catalog&) {
    return NewTransactionManager(database, static_cast<OpenLake&>(*info));
  };
  StorageExtension::Register(config, kStorageType, std::move(storage));
}

}  // namespace mirrorlake::engine

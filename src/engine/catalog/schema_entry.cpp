#include "engine/catalog/schema_entry.h"

#include <duckdb/parser/parsed_data/create_function_info.hpp>
#include <duckdb/parser/parsed_data/create_type_info.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>
#include <duckdb/parser/parsed_data/drop_info.hpp>
#include <duckdb/planner/parsed_data/bound_create_table_info.hpp>

#include "base/text.h"
#include "engine/catalog/entries.h"
#include "engine/catalog/system_entry.h"
#include "engine/common/statement_state.h"

namespace mirrorlake::engine {
namespace {

using catalog::ContentKind;
using catalog::ContentPtr;
using catalog::KeyOf;

void CheckKind(const catalog::Content& existing, CatalogType expected, const char* verb) {
  if (TypeOf(existing.kind) == expected) return;
  throw CatalogException("Existing object %s is of type %s, trying to %s type %s", existing.name,
                         CatalogTypeToString(TypeOf(existing.kind)), verb, CatalogTypeToString(expected));
}

}  // namespace

void RefuseFeature(const string& feature) { throw NotImplementedException("%s is not supported in a lake", feature); }

bool SchemaEntry::MayCreate(LakeTransaction& transaction, ContentKind kind, const string& entry_name,
                            OnCreateConflict on_conflict) const {
  if (IsSystem()) throw CatalogException("Cannot create %s: the schema %s is read-only", entry_name, name);
  const ContentPtr existing = transaction.Find(KeyOf(kind, name, entry_name));
  if (!existing) return true;
  if (on_conflict == OnCreateConflict::IGNORE_ON_CONFLICT) return false;
  if (on_conflict != OnCreateConflict::REPLACE_ON_CONFLICT)
    throw CatalogException::EntryAlreadyExists(TypeOf(existing->kind), entry_name);
  CheckKind(*existing, TypeOf(kind), "replace with");
  return true;
}

void SchemaEntry::Put(LakeTransaction& transaction, ContentKind kind, const string& entry_name,
                      string definition) const {
  const string key = KeyOf(kind, name, entry_name);
  const ContentPtr replaced = transaction.Find(key);
  transaction.Put(key, std::make_shared<catalog::Content>(kind, replaced ? replaced->id : NewUuid(), name, entry_name,
                                                          std::move(definition)));
}

CatalogEntry& SchemaEntry::EntryOf(LakeTransaction& transaction, const ContentPtr& content) {
  const std::scoped_lock lock(mutex_);
  Cached& cached = entries_[content->Key()];
  if (!cached.entry || *cached.content != *content) cached = {content, MakeEntry(*this, *content, lake_)};
  transaction.Hold(cached.entry);
  return *cached.entry;
}

optional_ptr<CatalogEntry> SchemaEntry::FindSystemTable(const string& table_name) {
  for (const SystemTable& table : lake_.system_tables()) {
    if (!EqualsIgnoringCase(table.name, table_name)) continue;
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<CatalogEntry>& entry = entries_[table.name].entry;
    if (!entry) entry = MakeSystemEntry(*this, table);
    return entry.get();
  }
  return nullptr;
}

optional_ptr<CatalogEntry> SchemaEntry::LookupEntry(CatalogTransaction transaction, const EntryLookupInfo& lookup) {
  const std::optional<ContentKind> kind = KindOf(lookup.GetCatalogType());
  if (!kind || !transaction.transaction) return nullptr;
  if (IsSystem()) return kind == ContentKind::kTable ? FindSystemTable(lookup.GetEntryName()) : nullptr;
  auto& ours = transaction.transaction->Cast<LakeTransaction>();
  const ContentPtr content = ours.Find(KeyOf(*kind, name, lookup.GetEntryName()));
  if (content && content->kind == ContentKind::kView && transaction.context) {
    catalog::ContentPtr& first_view = CurrentStatement(*transaction.context).first_view;
    if (!first_view) first_view = content;
  }
  return content ? &EntryOf(ours, content) : nullptr;
}

void SchemaEntry::Scan(ClientContext& context, CatalogType entry_type,
                       const std::function<void(CatalogEntry&)>& visit) {
  const std::optional<ContentKind> kind = KindOf(entry_type);
  if (!kind) return;
  if (IsSystem() && kind == ContentKind::kTable) {
    for (const SystemTable& table : lake_.system_tables()) visit(*FindSystemTable(table.name));
  }
  LakeTransaction& transaction = LakeTransaction::Of(context);
  for (const auto& [key, content] : transaction.All(KeyOf(*kind, name, ""))) visit(EntryOf(transaction, content));
}

void SchemaEntry::Scan(CatalogType /*entry_type*/, const std::function<void(CatalogEntry&)>& /*visit*/) {
  RefuseFeature("Listing entries outside a transaction");
}

void SchemaEntry::DropEntry(ClientContext& context, DropInfo& info) {
  LakeTransaction& transaction = LakeTransaction::Of(context);
  const std::optional<ContentKind> kind = KindOf(info.type);
  const ContentPtr content = kind ? transaction.Find(KeyOf(*kind, name, info.name)) : nullptr;
  if (!content) throw CatalogException("Cannot drop %s.%s", name, info.name);
  CheckKind(*content, info.type, "drop");
  transaction.Put(content->Key(), nullptr);
  const std::scoped_lock lock(mutex_);
  entries_.erase(content->Key());
}

void SchemaEntry::Alter(CatalogTransaction /*transaction*/, AlterInfo& info) {
  RefuseFeature(info.type == AlterType::SET_COMMENT || info.type == AlterType::SET_COLUMN_COMMENT
                    ? "COMMENT ON"
                    : "Altering " + info.name);
}

optional_ptr<CatalogEntry> SchemaEntry::CreateTable(CatalogTransaction transaction, BoundCreateTableInfo& info) {
  auto& ours = transaction.transaction->Cast<LakeTransaction>();
  const CreateTableInfo& table = info.Base();
  if (!MayCreate(ours, ContentKind::kTable, table.table, table.on_conflict)) return nullptr;
  WithDuckErrors([&] {
    const TablePtr planned =
        LakeTable::Plan(table, CurrentStatement(transaction.GetContext()).layout, lake_.TablesFolder(), ours.staged());
    Put(ours, ContentKind::kTable, table.table, lake_.Remember(planned->Append({}, ours.staged())));
  });
  return LookupEntry(transaction, {CatalogType::TABLE_ENTRY, table.table});
}

optional_ptr<CatalogEntry> SchemaEntry::Create(CatalogTransaction transaction, const string& entry_name,
                                               const CreateInfo& info) {
  auto& ours = transaction.transaction->Cast<LakeTransaction>();
  const std::optional<ContentKind> kind = KindOf(info.type);
  if (!kind) RefuseFeature(CatalogTypeToString(info.type));
  if (!MayCreate(ours, *kind, entry_name, info.on_conflict)) return nullptr;
  Put(ours, *kind, entry_name, DefinitionOf(info));
  // Reading it back also proves that it can be.
  return LookupEntry(transaction, {info.type, entry_name});
}

optional_ptr<CatalogEntry> SchemaEntry::CreateView(CatalogTransaction transaction, CreateViewInfo& info) {
  return Create(transaction, info.view_name, info);
}

optional_ptr<CatalogEntry> SchemaEntry::CreateFunction(CatalogTransaction transaction, CreateFunctionInfo& info) {
  return Create(transaction, info.name, info);
}

optional_ptr<CatalogEntry> SchemaEntry::CreateType(CatalogTransaction transaction, CreateTypeInfo& info) {
  return Create(transaction, info.name, info);
}

}  // namespace mirrorlake::engine

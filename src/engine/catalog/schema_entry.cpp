#include "engine/catalog/schema_entry.h"

#include <duckdb/parser/parsed_data/create_function_info.hpp>
#include <duckdb/parser/parsed_data/create_type_info.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>
#include <duckdb/parser/parsed_data/drop_info.hpp>
#include <duckdb/planner/parsed_data/bound_create_table_info.hpp>

#include "base/scoped_value.h"
#include "base/text.h"
#include "catalog/sources.h"
#include "engine/catalog/alter.h"
#include "engine/catalog/entries.h"
#include "engine/catalog/foreign_definitions.h"
#include "engine/catalog/system_entry.h"
#include "engine/common/statement_state.h"
#include "sql/versions.h"
#include "sql/view_paths.h"

namespace mirrorlake::engine {
namespace {

using catalog::ContentKind;
using catalog::ContentPtr;

void CheckKind(const catalog::Content& existing, CatalogType expected, const char* verb) {
  if (TypeOf(existing.kind) == expected) return;
  throw CatalogException("Existing object %s is of type %s, trying to %s type %s", existing.name,
                         CatalogTypeToString(TypeOf(existing.kind)), verb, CatalogTypeToString(expected));
}

}  // namespace

void RefuseFeature(const string& feature) { throw NotImplementedException("%s is not supported in a lake", feature); }

bool SchemaEntry::MayCreate(ClientContext& context, ContentKind kind, const string& entry_name,
                            OnCreateConflict on_conflict) const {
  const auto [own_name, version] = VersionedName::Of(entry_name);
  if (IsSystem()) throw CatalogException("Cannot create %s: the schema %s is read-only", own_name, name);
  const auto [reference, existing, is_past] = Find(context, version, KeyOf(kind, own_name));
  LakeTransaction& transaction = LakeTransaction::Of(context);
  transaction.CheckWritable(reference);
  if (!source_.empty() && kind != ContentKind::kTable)
    throw NotImplementedException("A source holds only tables; create %s in the lake", own_name);
  if (name != catalog::kMainSchema && !transaction.Find(reference, KeyOf(ContentKind::kSchema, "")))
    throw CatalogException("Schema with name %s does not exist on %s", name, reference);
  if (!existing) return true;
  if (on_conflict == OnCreateConflict::IGNORE_ON_CONFLICT) return false;
  if (on_conflict != OnCreateConflict::REPLACE_ON_CONFLICT)
    throw CatalogException::EntryAlreadyExists(TypeOf(existing->kind), own_name);
  CheckKind(*existing, TypeOf(kind), "replace with");
  return true;
}

void SchemaEntry::Put(ClientContext& context, ContentKind kind, const string& entry_name, string definition) const {
  const auto [own_name, version] = VersionedName::Of(entry_name);
  const string key = KeyOf(kind, own_name);
  const auto [reference, replaced, is_past] = Find(context, version, key);
  LakeTransaction::Of(context).Put(reference, key,
                                   std::make_shared<catalog::Content>(kind, replaced ? replaced->id : NewUuid(), name,
                                                                      own_name, std::move(definition), source_));
}

void SchemaEntry::Supposing(ClientContext& context, const string& table, string definition,
                            const std::function<void()>& work) const {
  const auto [own_name, version] = VersionedName::Of(table);
  const string key = KeyOf(ContentKind::kTable, own_name);
  const Found before = Find(context, version, key);
  const ScopedValue in_use(SessionState::Of(context).reference, before.reference);
  Put(context, ContentKind::kTable, table, std::move(definition));
  const auto restore = [&] { LakeTransaction::Of(context).Put(before.reference, key, before.content); };
  try {
    work();
  } catch (...) {
    restore();
    throw;
  }
  restore();
}

SchemaEntry::Cached& SchemaEntry::Slot(const string& reference, const string& key) {
  // Transactions hold the entries that they use, so the rest can go.
  constexpr std::size_t kEntriesKept = 65'536;
  if (entries_.size() >= kEntriesKept) entries_.clear();
  return entries_[{reference, key}];
}

optional_ptr<CatalogEntry> SchemaEntry::EntryOf(ClientContext& context, const Found& found) {
  std::shared_ptr<CatalogEntry> entry;
  if (source_.empty()) {
    const std::scoped_lock lock(mutex_);
    Cached& cached = Slot(found.reference, found.content->Key());
    if (!IsSame(cached.content, found.content)) cached = {found.content, MakeEntry(context, *this, found, lake_)};
    entry = cached.entry;
  } else {
    entry = MakeEntry(context, *this, found, lake_);
  }
  LakeTransaction::Of(context).Hold(entry);
  return entry.get();
}

TablePtr SchemaEntry::PlanTable(ClientContext& context, const CreateTableInfo& info) const {
  Path folder = lake_.TablesFolder();
  if (!source_.empty()) {
    const catalog::Source source = lake_.catalog().sources().Get(source_);
    folder = PathOf(source.Option("warehouse"));
    GrantS3(context, source, folder);
    if (folder.empty())
      throw CatalogException("Source %s needs the option warehouse, which says where new tables go", source_);
  }
  return LakeTable::Plan(info, CurrentStatement(context).layout, folder, LakeTransaction::Of(context).staged(),
                         {.is_foreign = !source_.empty()});
}

optional_ptr<CatalogEntry> SchemaEntry::FindSystemTable(ClientContext& context, const VersionedName& table) {
  for (const SystemTable& each : lake_.system_tables()) {
    if (each.is_function || !EqualsIgnoringCase(each.name, table.name)) continue;
    if (table.version.snapshot) throw BinderException("A system table has no snapshots");
    const string& reference = Resolve(context, table.version).reference.name;
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<CatalogEntry>& entry = Slot(reference, each.name).entry;
    if (!entry) entry = MakeSystemEntry(*this, each, reference);
    LakeTransaction::Of(context).Hold(entry);
    return entry.get();
  }
  return nullptr;
}

optional_ptr<CatalogEntry> SchemaEntry::LookupEntry(CatalogTransaction transaction, const EntryLookupInfo& lookup) {
  const std::optional<ContentKind> kind = KindOf(lookup.GetCatalogType());
  if (!kind || !transaction.transaction || !transaction.context) return nullptr;
  ClientContext& context = *transaction.context;
  const auto wanted = VersionedName::Of(lookup.GetEntryName(), lookup.GetAtClause());
  if (IsSystem()) return kind == ContentKind::kTable ? FindSystemTable(context, wanted) : nullptr;
  const string key = KeyOf(*kind, wanted.name);
  const bool is_dataset = kind == ContentKind::kTable || kind == ContentKind::kView;
  if (!source_.empty() && !is_dataset) return nullptr;
  if (!source_.empty()) ++CurrentStatement(context).versions_named;
  if (is_dataset) CheckRelativeVersion(context, wanted);
  const Found found = is_dataset ? Find(context, wanted.version, key) : FindCallee(context, key, wanted.name);
  if (!found.content && !wanted.version.IsDefault())
    CurrentStatement(context).missing[lookup.GetEntryName()] =
        std::format("{} at {}", wanted.name, sql::ToSql(wanted.version));
  if (!found.content) return nullptr;
  const optional_ptr<CatalogEntry> entry = EntryOf(context, found);
  if (is_dataset && source_.empty()) NoteDataset(context, found, *entry);
  return entry;
}

void SchemaEntry::Scan(ClientContext& context, CatalogType entry_type,
                       const std::function<void(CatalogEntry&)>& visit) {
  const std::optional<ContentKind> kind = KindOf(entry_type);
  // DuckDB lists all catalogs for SHOW TABLES and for each typo, which must not wait for any source.
  if (!kind || !source_.empty()) return;
  if (IsSystem() && kind == ContentKind::kTable) {
    for (const SystemTable& table : lake_.system_tables()) {
      if (!table.is_function) visit(*FindSystemTable(context, {table.name}));
    }
  }
  LakeTransaction& transaction = LakeTransaction::Of(context);
  for (const auto& [key, content] : transaction.All(KeyOf(*kind, "")))
    visit(*EntryOf(context, {transaction.InUse(source_), content}));
}

void SchemaEntry::Scan(CatalogType /*entry_type*/, const std::function<void(CatalogEntry&)>& /*visit*/) {
  RefuseFeature("Listing entries outside a transaction");
}

void SchemaEntry::DropEntry(ClientContext& context, DropInfo& info) {
  LakeTransaction& transaction = LakeTransaction::Of(context);
  const std::optional<ContentKind> kind = KindOf(info.type);
  const ContentPtr content = kind ? transaction.Find(KeyOf(*kind, info.name)) : nullptr;
  if (!content) throw CatalogException("Cannot drop %s.%s", name, info.name);
  CheckKind(*content, info.type, "drop");
  transaction.Put(content->Key(), nullptr);
  const std::scoped_lock lock(mutex_);
  entries_.erase({transaction.InUse(), content->Key()});
}

void SchemaEntry::Alter(CatalogTransaction transaction, AlterInfo& info) {
  if (info.type == AlterType::SET_COMMENT || info.type == AlterType::SET_COLUMN_COMMENT) RefuseFeature("COMMENT ON");
  if (IsSystem()) RefuseSystemChange(info.name);
  const bool is_dataset = info.type == AlterType::ALTER_TABLE || info.type == AlterType::ALTER_VIEW;
  const ContentPtr dataset = LakeTransaction::Of(transaction.GetContext()).Find(KeyOf(ContentKind::kTable, info.name));
  if (!is_dataset || !dataset) RefuseFeature("Altering " + info.name);
  AlterDataset(transaction.GetContext(), *dataset, info);
}

optional_ptr<CatalogEntry> SchemaEntry::CreateTable(CatalogTransaction transaction, BoundCreateTableInfo& info) {
  LakeTransaction& ours = LakeTransaction::Of(transaction.GetContext());
  const CreateTableInfo& table = info.Base();
  if (!MayCreate(transaction.GetContext(), ContentKind::kTable, table.table, table.on_conflict)) return nullptr;
  WithDuckErrors([&] {
    const TablePtr planned = PlanTable(transaction.GetContext(), table);
    Put(transaction.GetContext(), ContentKind::kTable, table.table, lake_.Remember(planned->With({}, ours.staged())));
  });
  return LookupEntry(transaction, {CatalogType::TABLE_ENTRY, table.table});
}

optional_ptr<CatalogEntry> SchemaEntry::Create(CatalogTransaction transaction, const string& entry_name,
                                               const CreateInfo& info) {
  const std::optional<ContentKind> kind = KindOf(info.type);
  if (!kind) RefuseFeature(CatalogTypeToString(info.type));
  if (!MayCreate(transaction.GetContext(), *kind, entry_name, info.on_conflict)) return nullptr;
  Put(transaction.GetContext(), *kind, entry_name, DefinitionOf(info));
  // Reading it back also proves that it can be.
  return LookupEntry(transaction, {info.type, entry_name});
}

optional_ptr<CatalogEntry> SchemaEntry::CreateView(CatalogTransaction transaction, CreateViewInfo& info) {
  // Its text is kept, and each session parses that with the defaults.
  if (transaction.GetContext().GetParserOptions().integer_division && info.query->ToString().contains(" // "))
    throw BinderException("A view that divides cannot be made while integer_division is on. Turn it off, and write //");
  info.sql = WithDuckErrors([&] {
    return sql::WithAbsolutePaths(DefinitionOf(info), CurrentStatement(transaction.GetContext()).relative_paths);
  });
  return Create(transaction, info.view_name, info);
}

optional_ptr<CatalogEntry> SchemaEntry::CreateFunction(CatalogTransaction transaction, CreateFunctionInfo& info) {
  return Create(transaction, info.name, info);
}

optional_ptr<CatalogEntry> SchemaEntry::CreateType(CatalogTransaction transaction, CreateTypeInfo& info) {
  return Create(transaction, info.name, info);
}

}  // namespace mirrorlake::engine

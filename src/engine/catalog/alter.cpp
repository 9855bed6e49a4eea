#include "engine/catalog/alter.h"

#include "base/text.h"
#include "engine/catalog/entries.h"
#include "engine/common/statement_state.h"
#include "engine/table/alter_columns.h"
#include "engine/table/column_properties.h"

namespace mirrorlake::engine {
namespace {

void Rename(LakeTransaction& transaction, const catalog::Content& dataset, const string& new_name) {
  auto renamed = std::make_shared<catalog::Content>(dataset);
  renamed->name = new_name;
  if (renamed->Key() != dataset.Key() && transaction.Find(renamed->Key()))
    throw CatalogException("Could not rename %s to %s: another entry with this name already exists!", dataset.name,
                           new_name);
  transaction.Put(dataset.Key(), nullptr);
  transaction.Put(renamed->Key(), renamed);
}

void ChangeColumns(ClientContext& context, const catalog::Content& dataset, AlterTableInfo& info) {
  LakeTransaction& transaction = LakeTransaction::Of(context);
  StatementState& statement = CurrentStatement(context);
  const bool adds = info.alter_table_type == AlterTableType::ADD_COLUMN;
  if (adds && statement.added_default)
    info.Cast<AddColumnInfo>().new_column.SetDefaultValue(std::move(statement.added_default));
  const TablePtr table = transaction.lake().Table(dataset.definition);
  const iceberg::TableMetadata& before = table->iceberg().metadata();
  const auto reserve = [&](int count) {
    catalog::Store& store = transaction.lake().catalog().store();
    return static_cast<int>(store.Reserve(catalog::FieldCounterOf(before.uuid), before.last_column_id, count));
  };
  iceberg::TableMetadata after = AlterColumns(context, *table, info, reserve);
  if (after.schema.id == before.schema.id && after.properties == before.properties) return;
  if (const iceberg::Field& last = after.schema.columns.back();
      adds && PropertyOf(after, kFilledProperty, last.id) != nullptr) {
    statement.follow_up = std::format("UPDATE {} SET {} = DEFAULT", QualifiedName(dataset), QuoteName(last.name));
  }
  transaction.PutVersion(transaction.InUse(dataset.source), dataset.Key(),
                         std::make_shared<LakeTable>(table->iceberg().Next(transaction.staged(), std::move(after))));
}

}  // namespace

void AlterDataset(ClientContext& context, const catalog::Content& dataset, AlterInfo& info) {
  LakeTransaction& transaction = LakeTransaction::Of(context);
  transaction.CheckWritable(transaction.InUse(dataset.source));
  const bool is_view = dataset.kind == catalog::ContentKind::kView;
  if (info.type == AlterType::ALTER_VIEW) {
    if (!is_view) throw CatalogException("%s is a table; use ALTER TABLE", dataset.name);
    Rename(transaction, dataset, info.Cast<RenameViewInfo>().new_view_name);
  } else if (info.Cast<AlterTableInfo>().alter_table_type == AlterTableType::RENAME_TABLE) {
    Rename(transaction, dataset, info.Cast<RenameTableInfo>().new_table_name);
  } else if (is_view) {
    throw CatalogException("%s is a view, whose columns follow from its query; use CREATE OR REPLACE VIEW",
                           dataset.name);
  } else {
    WithDuckErrors([&] { ChangeColumns(context, dataset, info.Cast<AlterTableInfo>()); });
  }
}

}  // namespace mirrorlake::engine

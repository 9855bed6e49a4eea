#include "engine/catalog/foreign_definitions.h"

#include "base/text.h"
#include "engine/common/serial.h"
#include "engine/common/statement_state.h"
#include "sql/cursor.h"

namespace mirrorlake::engine {
namespace {

void NoteNames(StatementState& statement, const string& reference, const string& sql) {
  for (sql::Cursor cursor(sql); cursor.token().kind != sql::Token::Kind::kEnd; cursor.Take()) {
    statement.has_foreign_time_travel |= cursor.SeesAny("AT (");
    if (cursor.token().IsName()) statement.foreign_names[Lowercase(cursor.token().Name())].insert(reference);
  }
}

}  // namespace

void NoteDataset(ClientContext& context, const Found& dataset, const CatalogEntry& entry) {
  StatementState& statement = CurrentStatement(context);
  const bool is_view = dataset.content->kind == catalog::ContentKind::kView;
  if (is_view && !statement.first_view) statement.first_view = dataset.content;
  if (dataset.reference == LakeTransaction::Of(context).InUse()) return;
  if (is_view) {
    NoteNames(statement, dataset.reference, dataset.content->definition);
    return;
  }
  for (const ColumnDefinition& column : entry.Cast<TableCatalogEntry>().GetColumns().Logical()) {
    if (column.HasDefaultValue()) NoteNames(statement, dataset.reference, column.DefaultValue().ToString());
  }
}

void CheckRelativeVersion(ClientContext& context, const VersionedName& table) {
  if (table.version.IsDefault() || !table.version.name.empty()) return;
  const StatementState& statement = CurrentStatement(context);
  if (!statement.has_foreign_time_travel || !statement.foreign_names.contains(Lowercase(table.name))) return;
  throw BinderException(
      "A view of another reference reads %s at a time or a snapshot. USE that reference first, or have the view name "
      "it, as in AT BRANCH b AS OF '...'",
      table.name);
}

Found FindCallee(ClientContext& context, const string& key, const string& name) {
  LakeTransaction& transaction = LakeTransaction::Of(context);
  Found found{transaction.InUse(), transaction.Find(key)};
  StatementState& statement = CurrentStatement(context);
  const auto users = statement.foreign_names.find(Lowercase(name));
  if (users == statement.foreign_names.end()) return found;
  for (const string& reference : std::set(users->second)) {
    const catalog::ContentPtr theirs = transaction.Find(reference, key);
    if (found.content && (!theirs || theirs->definition != found.content->definition)) {
      throw BinderException(
          "A view or a default on %s uses %s, which is defined in another way on %s. USE REF %s first", reference,
          found.content->FullName(), found.reference, reference);
    }
    if (!theirs) continue;
    found = {reference, theirs};
    NoteNames(statement, reference, FromSerial<CreateInfo>(theirs->definition)->ToString());
  }
  return found;
}

}  // namespace mirrorlake::engine

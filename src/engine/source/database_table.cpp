#include "engine/source/database_table.h"

#include <nlohmann/json.hpp>

#include "catalog/records.h"
#include "engine/source/database_scan.h"
#include "engine/source/source_transaction.h"
#include "engine/table/lake_table.h"

namespace mirrorlake::engine {
namespace {

/// As `DatabaseLink::Columns` gives it.
using Description = std::vector<std::vector<string>>;
enum Cell : uint8_t { kSchema, kTable, kRows, kColumn, kType };

string SubjectOf(const catalog::Source& source, const catalog::TableName& name) {
  return "table " + DigestOf(catalog::Encode(source), name.schema, name.name).Hex();
}

Description Describe(ClientContext& context, catalog::Notes& notes, const catalog::Source& source,
                     const catalog::TableName& name) {
  Description description = SourceTransaction::Of(context).LinkTo(context, source)->Columns(name);
  std::set<catalog::TableName> namesakes;
  for (const auto& row : description) namesakes.insert({row[kSchema], row[kTable]});
  WithDuckErrors([&] { name.CheckUnique(namesakes.size()); });
  const string note = nlohmann::json(description).dump();
  if (notes.Find(SubjectOf(source, name)).value_or("[]") != note) notes.Put(SubjectOf(source, name), note);
  return description;
}

Digest DigestOfColumns(const Description& description) {
  Digester digester;
  for (const auto& row : description) digester.Add(row[kSchema]).Add(row[kTable]).Add(row[kColumn]).Add(row[kType]);
  return digester.Finish();
}

class DatabaseTable final : public SourceRows {
 public:
  DatabaseTable(catalog::Notes& notes, catalog::TableName name, DatabaseTarget target, Digest columns)
      : notes_(notes), name_(std::move(name)), target_(std::move(target)), columns_(columns) {}

  std::vector<Part> Bind(Binder& binder, const vector<string>& /*wanted*/) const override {
    if (DigestOfColumns(Describe(binder.context, notes_, target_.source, name_)) != columns_)
      throw BinderException("The columns of %s.%s have changed; try again", target_.source.name, name_.name);
    auto target = make_uniq<DatabaseTarget>(target_);
    target->Enrol(binder.context);
    vector<LogicalType> types;
    for (const DatabaseColumn& column : target_.columns) types.push_back(column.type);
    auto scan =
        make_uniq<LogicalGet>(binder.GenerateTableIndex(), DatabaseScan(), std::move(target), types, target_.names);
    for (idx_t i = 0; i < types.size(); ++i) scan->AddColumnId(i);
    std::vector<Part> parts;
    parts.push_back({std::move(scan), target_.names});
    return parts;
  }

  Growth GrowthSince(const string& /*mark*/) const override { return {"a database does not show what has changed"}; }

 private:
  catalog::Notes& notes_;
  catalog::TableName name_;
  DatabaseTarget target_;
  Digest columns_;
};

}  // namespace

TablePtr OpenDatabaseTable(ClientContext& context, catalog::Notes& notes, const catalog::Source& source,
                           const catalog::TableName& name) {
  StatementState& statement = CurrentStatement(context);
  Description description;
  if (!statement.describes_anew)
    description = nlohmann::json::parse(notes.Find(SubjectOf(source, name)).value_or("[]")).get<Description>();
  statement.has_remembered_columns |= !description.empty();
  if (description.empty()) description = Describe(context, notes, source, name);
  if (description.empty()) return nullptr;

  DatabaseTarget target;
  target.source = source;
  target.table = {description[0][kSchema], description[0][kTable]};
  target.estimated_rows = std::max<int64_t>(std::stoll(description[0][kRows]), 1);
  const Digest columns = DigestOfColumns(description);
  SourceOutline outline{.identity = DigestOf(SubjectOf(source, name), columns).Hex(),
                        .version = std::string(catalog::kUnversionedMark.substr(1)) + NewUuid(),
                        .estimated_rows = target.estimated_rows};
  for (const auto& row : description) {
    outline.names.push_back(row[kColumn]);
    outline.types.push_back(
        target.columns.emplace_back(DatabaseLink::ColumnOf(source.type, row[kColumn], row[kType])).type);
  }
  QueryResult::DeduplicateColumns(outline.names);
  target.names = outline.names;
  return LakeTable::StandIn(outline, std::make_shared<const DatabaseTable>(notes, name, std::move(target), columns));
}

}  // namespace mirrorlake::engine

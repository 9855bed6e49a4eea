#include "iceberg/evolution.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/foreign_metadata.h"

namespace mirrorlake::iceberg {
namespace {

constexpr int kMostDecimalDigits = 38;
constexpr int kMostFieldIds = 1'000'000'000;

void CheckNames(const std::vector<Field>& fields) {
  if (fields.empty()) Fail(ErrorKind::kInvalid, "A table or a struct needs at least one field");
  std::set<std::string> names;
  for (const Field& field : fields) {
    if (field.name.empty() || !names.insert(Lowercase(field.name)).second)
      Fail(ErrorKind::kInvalid, "A field cannot be named \"{}\": names must differ in more than case", field.name);
  }
}

/// Adds the ids in it to those that are `taken`.
void CheckNew(const Field& field, int last_id, std::set<FieldId>& taken) {
  const Type& type = field.type;
  if (field.id <= FieldId{last_id} || field.id > FieldId{kMostFieldIds} || !taken.insert(field.id).second)
    Fail(ErrorKind::kInvalid, "The new field {} needs an id that the table has never had", field.name);
  const bool is_odd_decimal =
      type.kind == TypeKind::kDecimal && (type.width < 1 || type.width > kMostDecimalDigits || type.scale > type.width);
  if (type.kind == TypeKind::kFixed || is_odd_decimal)
    Fail(ErrorKind::kUnsupported, "The type {}, of {}, is not supported", type.Name(), field.name);
  if (!field.initial_default.empty())
    Fail(ErrorKind::kUnsupported, "A default, as {} has, is set only by the lake's own ALTER TABLE", field.name);
  if (type.IsNested()) CheckNames(type.fields);
  for (const Field& part : type.fields) CheckNew(part, last_id, taken);
}

bool IsPromotion(const Type& from, const Type& to) {
  using enum TypeKind;
  if (from.kind == kDecimal && to.kind == kDecimal)
    return from.scale == to.scale && from.width < to.width && to.width <= kMostDecimalDigits;
  return (from.kind == kInt && to.kind == kLong) || (from.kind == kFloat && to.kind == kDouble);
}

void CheckChange(const TableMetadata& table, const Field& old, const Field& now) {
  if (now.required && !old.required) Fail(ErrorKind::kUnsupported, "The column {} cannot become required", old.name);
  if (now.type == old.type) return;
  if (old.type.IsNested())
    Fail(ErrorKind::kUnsupported, "The fields within the column {} cannot be changed; add another column", old.name);
  const bool has_own_type = table.properties.contains(PropertyName(kTypeProperty, old.id));
  if (has_own_type || !old.initial_default.empty())
    Fail(ErrorKind::kUnsupported, "The type of {} is changed only by the lake's own ALTER TABLE", old.name);
  if (!IsPromotion(old.type, now.type))
    Fail(ErrorKind::kUnsupported, "The column {} cannot go from {} to {}", old.name, old.type.Name(), now.type.Name());
}

void CheckNamesKept(const NameMapping& before, const NameMapping& after, const std::vector<Field>& fields) {
  for (const NameMapping& old : before.fields) {
    const auto field = std::ranges::find(fields, old.id, &Field::id);
    for (const std::string& name : field != fields.end() ? old.names : std::vector<std::string>()) {
      const NameMapping* now = after.Find(name);
      if (now == nullptr || now->id != old.id)
        Fail(ErrorKind::kUnsupported, "The name mapping must keep {}, by which files may have {}", name, field->name);
      CheckNamesKept(old, *now, field->type.fields);
    }
  }
}

}  // namespace

void CheckNameMapping(const TableMetadata& before, const TableMetadata& after) {
  CheckNamesKept(NameMapping::Of(before), NameMapping::Of(after), after.schema.columns);
}

void Evolve(TableMetadata& table, std::vector<Field> columns) {
  CheckNames(columns);
  const bool is_new = table.schema.columns.empty();
  std::set<FieldId> taken;
  for (Field& column : columns) {
    const Field* old = table.schema.Find(column.id);
    if (old != nullptr && taken.insert(column.id).second) {
      CheckChange(table, *old, column);
      column.initial_default = old->initial_default;
      continue;
    }
    CheckNew(column, table.last_column_id, taken);
    if (column.required && !is_new) Fail(ErrorKind::kUnsupported, "The new column {} cannot be required", column.name);
  }
  for (const Field& old : table.schema.columns) {
    if (taken.contains(old.id)) continue;
    if (std::ranges::contains(table.partitioning, old.id, &PartitionField::source))
      Fail(ErrorKind::kInvalid, "Cannot drop {}, as the table is partitioned by it", old.name);
    table.NoteDropped(old.id);
  }
  table.last_column_id = std::max(table.last_column_id, static_cast<int>(*taken.rbegin()));
  is_new ? void(table.schema.columns = std::move(columns)) : table.SetColumns(std::move(columns));
}

bool IsSameSpec(const std::vector<PartitionField>& left, const std::vector<PartitionField>& right) {
  return std::ranges::equal(left, right, [](const PartitionField& one, const PartitionField& other) {
    return one.source == other.source && one.transform == other.transform;
  });
}

}  // namespace mirrorlake::iceberg

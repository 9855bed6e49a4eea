#include "iceberg/merge.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/three_way.h"
#include "iceberg/delta.h"

namespace mirrorlake::iceberg {
namespace {

template <class... Args>
[[noreturn]] void Conflict(std::format_string<Args...> format, Args&&... args) {
  Fail(ErrorKind::kConflict, format, std::forward<Args>(args)...);
}

/// A column with the properties that describe it.
using Column = std::optional<std::pair<Field, Properties>>;

Column ColumnOf(const Table& table, FieldId id) {
  const Field* field = table.metadata().schema.Find(id);
  return field != nullptr ? Column(std::in_place, *field, table.metadata().PropertiesOf(id)) : std::nullopt;
}

/// One side may rename it while the other changes the rest.
Column MergeColumn(const Fork& fork, const Field& field) {
  std::array sides = {ColumnOf(fork.base, field.id), ColumnOf(fork.ours, field.id), ColumnOf(fork.theirs, field.id)};
  if (sides[0] && sides[1] && sides[2]) {
    if (const std::string* name = ThreeWay(sides[0]->first.name, sides[1]->first.name, sides[2]->first.name)) {
      for (Column& side : sides) side->first.name = *name;
    }
  }
  const Column* column = ThreeWay(sides[0], sides[1], sides[2]);
  if (column == nullptr) Conflict("both sides changed the column {}", field.name);
  return *column;
}

bool GainedRows(const Table& base, const Table& side) {
  return !std::ranges::all_of(FilesAdded(base, side), &DataFile::IsDeletes);
}

/// A side that kept a column which the other dropped may have written values that would be lost.
void CheckDropped(const Fork& fork, const Field& column) {
  for (const Table* side : {&fork.ours, &fork.theirs}) {
    if (side->metadata().schema.Find(column.id) != nullptr && side->data_version() != fork.base.data_version() &&
        GainedRows(fork.base, *side))
      Conflict("one side dropped the column {} while the other wrote rows with it", column.name);
  }
}

/// A column seems new if an earlier merge discarded its dropping. Rows that were rewritten without it would lose
/// values.
void CheckKept(const Fork& fork, const Field& column) {
  if (!fork.base.metadata().properties.contains(PropertyName(kDroppedProperty, column.id))) return;
  for (const Table* side : {&fork.ours, &fork.theirs}) {
    if (side->metadata().schema.Find(column.id) == nullptr && GainedRows(fork.base, *side))
      Conflict("one side kept the column {}, while the other dropped it and wrote rows without it", column.name);
  }
}

bool IsRollback(const Properties::value_type& property) { return property.first.starts_with(kRollbackPrefix); }

/// Rows that come back from before the base look new, though the other side may hold them too, in other files.
void CheckRollbacks(const Fork& fork) {
  const TableMetadata& base = fork.base.metadata();
  const auto reaches_behind_base = [&](const Properties::value_type& property) {
    return IsRollback(property) && !base.properties.contains(property.first) &&
           std::stoll(property.second) < base.Current().sequence_number;
  };
  const bool may_have_old_rows = std::ranges::any_of(fork.ours.metadata().properties, reaches_behind_base) ||
                                 std::ranges::any_of(fork.theirs.metadata().properties, reaches_behind_base);
  if (may_have_old_rows && GainedRows(fork.base, fork.ours) && GainedRows(fork.base, fork.theirs))
    Conflict("one side rolled it back to before the two parted, and both have gained rows");
}

/// If both sides changed the layout, ours stays. Files that follow another are only slower to scan.
void MergeLayout(const Fork& fork, TableMetadata& merged) {
  const auto layout_of = [](const Table& table) {
    Properties layout;
    std::ranges::copy_if(table.metadata().properties, std::inserter(layout, layout.end()), IsOfLayout);
    return layout;
  };
  const Properties theirs = layout_of(fork.theirs);
  if (layout_of(fork.ours) != layout_of(fork.base) || theirs == layout_of(fork.base)) return;
  std::erase_if(merged.properties, IsOfLayout);
  merged.properties.insert(theirs.begin(), theirs.end());
  merged.sort_order = fork.theirs.metadata().sort_order;
}

/// Those that other engines have set. If both sides changed one, ours stays, unless files are read by it.
void MergeProperties(const Fork& fork, TableMetadata& merged) {
  Properties all = fork.theirs.metadata().properties;
  all.insert_range(fork.base.metadata().properties);
  for (const auto& [name, unused] : all) {
    if (name.starts_with(kOwnPrefix)) continue;
    const auto value_in = [&](const Table& table) {
      const Properties& own = table.metadata().properties;
      return own.contains(name) ? std::optional(own.at(name)) : std::nullopt;
    };
    const std::array sides = {value_in(fork.base), value_in(fork.ours), value_in(fork.theirs)};
    const std::optional<std::string>* value = ThreeWay(sides[0], sides[1], sides[2]);
    if (value == nullptr && name == kNameMappingProperty) Conflict("both sides changed its name mapping");
    if (value != nullptr) *value ? void(merged.properties[name] = **value) : void(merged.properties.erase(name));
  }
}

/// What one side did to the base's files. Data files are known by their paths.
struct Footprint {
  Footprint(const Table& base, const Table& side) : added(FilesAdded(base, side)), removed(FilesAdded(side, base)) {
    for (const DataFile* file : added) {
      (file->IsDeletes() ? thinned : gained).insert(file->DataPath());
    }
    for (const DataFile* file : removed) (file->IsDeletes() ? thinned : lost).insert(file->DataPath());
  }

  bool Touches(std::string_view data) const {
    return thinned.contains(data) || lost.contains(data) || gained.contains(data);
  }

  Files added;
  Files removed;
  std::set<std::string_view> gained;
  std::set<std::string_view> lost;
  std::set<std::string_view> thinned;  ///< Their delete files changed.
};

Positions Without(const Positions& all, const Positions& some) {
  Positions rest;
  std::ranges::set_difference(all, some, std::back_inserter(rest));
  return rest;
}

/// For a data file that both sides changed, the rows that we must still delete.
Positions RowsToDelete(const Fork& fork, const DataFile& data, const Footprint& ours, const Footprint& theirs,
                       DeleteFiles& deletes) {
  const Positions at_base = deletes.Read(data, fork.base.DeletesOf(data));
  const Positions by_us = deletes.Read(data, fork.ours.DeletesOf(data));
  const Positions by_them = deletes.Read(data, fork.theirs.DeletesOf(data));
  if (ours.gained.contains(data.path)) {
    if (by_us != by_them) Conflict("both sides brought back the same rows, and then changed them");
    return {};
  }
  if (!theirs.lost.contains(data.path) && by_them == at_base) return {};
  if (ours.lost.contains(data.path) || theirs.lost.contains(data.path))
    Conflict("both sides deleted, updated or compacted the same rows");
  if (!std::ranges::includes(by_us, at_base) || !std::ranges::includes(by_them, at_base))
    Conflict("one side rolled back rows among which the other deleted or updated");
  Positions rows = Without(by_them, at_base);
  if (Without(rows, by_us).size() != rows.size()) Conflict("both sides deleted or updated the same rows");
  return rows;
}

}  // namespace

TableMetadata MergeMetadata(const Fork& fork) {
  TableMetadata merged = fork.ours.metadata();
  std::vector<Field> candidates = merged.schema.columns;
  for (const Field& field : fork.theirs.metadata().schema.columns) {
    if (merged.schema.Find(field.id) == nullptr) candidates.push_back(field);
  }
  std::vector<Field> columns;
  std::set<std::string> names;
  for (const Field& field : candidates) {
    const Column column = MergeColumn(fork, field);
    for (const auto& [name, value] : merged.PropertiesOf(field.id)) merged.properties.erase(name);
    if (!column) {
      CheckDropped(fork, field);
      merged.NoteDropped(field.id);
      continue;
    }
    const auto& [chosen, properties] = *column;
    if (!names.insert(Lowercase(chosen.name)).second) Conflict("both sides made a column named {}", chosen.name);
    CheckKept(fork, chosen);
    columns.push_back(chosen);
    merged.properties.insert(properties.begin(), properties.end());
  }
  std::ranges::copy_if(fork.theirs.metadata().properties, std::inserter(merged.properties, merged.properties.end()),
                       IsRollback);
  for (const Properties::value_type& property : fork.theirs.metadata().properties) {
    if (IsCompaction(property) && !fork.base.metadata().properties.contains(property.first))
      merged.properties.insert(property);
  }
  MergeLayout(fork, merged);
  MergeProperties(fork, merged);
  if (columns.empty()) Conflict("between them, the two sides dropped every column");
  merged.SetColumns(std::move(columns));
  merged.last_column_id = std::max(merged.last_column_id, fork.theirs.metadata().last_column_id);
  return merged;
}

FileChanges MergeFiles(const Fork& fork, DeleteFiles& deletes) {
  // Both compacted the same rows, or rolled back to them.
  if (fork.ours.data_version() == fork.theirs.data_version() &&
      fork.ours.metadata().Current().id != fork.base.metadata().Current().id)
    return {};
  CheckRollbacks(fork);
  const Footprint theirs(fork.base, fork.theirs);
  const Footprint ours(fork.base, fork.ours);
  FileChanges changes;
  std::set<std::string_view> contested;
  const auto is_theirs_alone = [&](const DataFile& file) {
    if (ours.Touches(file.DataPath())) contested.insert(file.DataPath());
    return !ours.Touches(file.DataPath());
  };
  for (const DataFile* file : theirs.added) {
    if (is_theirs_alone(*file)) changes.added.push_back(*file);
  }
  for (const DataFile* file : theirs.removed) {
    if (is_theirs_alone(*file)) changes.removed.push_back(file);
  }
  if (contested.empty()) return changes;
  // Such a file is the base's, unless both sides gained it.
  for (const Table* table : {&fork.base, &fork.ours}) {
    for (const DataFile* data : table->DataFiles()) {
      if (contested.erase(data->path) > 0)
        DeleteRows(fork.ours, *data, RowsToDelete(fork, *data, ours, theirs, deletes), deletes, changes);
    }
  }
  return changes;
}

}  // namespace mirrorlake::iceberg

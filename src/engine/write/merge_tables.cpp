#include "engine/write/merge_tables.h"

#include "engine/table/alter_columns.h"
#include "engine/table/column_properties.h"
#include "engine/write/delete_files.h"
#include "iceberg/merge.h"

namespace mirrorlake::engine {
namespace {

/// Of the rows of both sides. A side that lacks the column has only the value with which the other added it.
std::optional<ColumnSketch> MergedSketch(const iceberg::Fork& fork, FieldId column) {
  ColumnSketch merged;
  for (const iceberg::Table* side : {&fork.ours, &fork.theirs}) {
    if (side->rows() == 0 && fork.base.metadata().schema.Find(column) != nullptr) continue;
    const std::optional<ColumnSketch> sketch = SketchOf(side->metadata(), column);
    if (sketch) {
      merged.Cover(*sketch);
    } else if (side->metadata().schema.Find(column) != nullptr) {
      return std::nullopt;
    }
  }
  return merged;
}

}  // namespace

TablePtr MergeTables(ClientContext& context, const LakeTable& base, const LakeTable& ours, const LakeTable& theirs,
                     StagedFiles& staged) {
  const iceberg::Fork fork{base.iceberg(), ours.iceberg(), theirs.iceberg()};
  if (fork.ours.Folder() != fork.base.Folder() || fork.theirs.Folder() != fork.base.Folder())
    Fail(ErrorKind::kConflict, "one side replaced it while the other changed it");
  iceberg::TableMetadata merged = iceberg::MergeMetadata(fork);
  for (const iceberg::Field& field : ours.fields()) SetSketch(merged, field.id, std::nullopt);
  for (const iceberg::Field& field : merged.schema.columns) {
    SetSketch(merged, field.id, MergedSketch(fork, field.id));
    // An earlier merge that discarded a widening leaves one side narrower than the base.
    const LogicalType type = TypeOf(merged, field);
    for (const iceberg::Table* side : {&fork.ours, &fork.theirs}) {
      const iceberg::Field* there = side->metadata().schema.Find(field.id);
      if (there != nullptr && Widens(type, TypeOf(side->metadata(), *there)))
        Fail(ErrorKind::kConflict, "one side narrowed the column {}", field.name);
    }
  }
  ParquetDeleteFiles deletes(context, ours, staged);
  return std::make_shared<LakeTable>(fork.ours.Next(staged, std::move(merged), iceberg::MergeFiles(fork, deletes)));
}

}  // namespace mirrorlake::engine

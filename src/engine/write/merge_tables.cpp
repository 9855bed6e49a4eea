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
  for (const iceberg::Table* side : {&fork.ours, &fork.theirs}) {
    if (side->metadata().Current().id == fork.base.metadata().Current().id) continue;
    if (const std::optional<string> column = Misfit(merged, side->metadata()))
      Fail(ErrorKind::kConflict, "the rows that one side changed may not fit {}", *column);
  }
  for (const iceberg::Field& field : ours.fields()) SetSketch(merged, field.id, std::nullopt);
  for (const iceberg::Field& field : merged.schema.columns) SetSketch(merged, field.id, MergedSketch(fork, field.id));
  ParquetDeleteFiles deletes(context, ours, staged);
  return std::make_shared<LakeTable>(fork.ours.Next(staged, std::move(merged), iceberg::MergeFiles(fork, deletes)));
}

}  // namespace mirrorlake::engine

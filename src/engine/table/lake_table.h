#pragma once

#include <duckdb/parser/parsed_data/create_table_info.hpp>

#include <mutex>

#include "catalog/reflection.h"
#include "engine/table/column_sketch.h"
#include "engine/table/source_rows.h"
#include "iceberg/table.h"

namespace mirrorlake::engine {

/// What a statement does to a table's rows. The new files are written, but belong to no version yet.
struct RowChanges {
  iceberg::FileChanges files;
  std::vector<ColumnSketch> sketches;  ///< Of the new rows.
  iceberg::Properties new_layout;      ///< If the statement learned one. It takes the place of a sort order.
  iceberg::Properties inputs;          ///< Of a materialization. They take the place of all that have `kInputPrefix`.
};

/// One version of an Iceberg table, a user's or a materialization, in DuckDB's terms. Immutable and thread-safe.
class LakeTable {
 public:
  explicit LakeTable(std::shared_ptr<const iceberg::Table> table);
  /// A new table under `parent`, which has no file until the first `With`. It checks the columns and the layout,
  /// and adds them to `metadata`.
  static TablePtr Plan(const CreateTableInfo& info, const catalog::Layout& layout, const Path& parent,
                       StagedFiles& staged, iceberg::TableMetadata metadata);
  static TablePtr StandIn(const SourceOutline& outline, std::shared_ptr<const SourceRows> source_rows);
  /// Writes the next version.
  TablePtr With(const RowChanges& changes, StagedFiles& staged) const;
  /// One for reading and writing files with other columns in the same place.
  TablePtr WithColumns(iceberg::Schema schema) const;
  TablePtr DeleteFileTable() const { return WithColumns(iceberg::DeleteFileSchema()); }

  /// The same rows, but with those of the chosen 128-bit columns whose values allow it read as 64-bit ones. Adding
  /// those up is several times as fast.
  TablePtr Narrowed(const std::vector<bool>& chosen) const;

  /// Null unless it is a stand-in, whose Iceberg table has only a data version and an estimate of its rows.
  const SourceRows* source_rows() const { return source_rows_.get(); }
  const iceberg::Table& iceberg() const { return *table_; }
  const iceberg::Table::Ptr& version() const { return table_; }
  const std::vector<iceberg::Field>& fields() const { return table_->metadata().schema.columns; }
  const vector<LogicalType>& types() const { return types_; }
  vector<LogicalType> StoredTypes() const;
  vector<string> Names() const;
  std::optional<idx_t> PositionNamed(const string& name) const;
  idx_t PositionOf(uint64_t field_id) const {
    return table_->metadata().schema.PositionOf(static_cast<FieldId>(field_id));
  }
  /// The same for two versions that read the same field as the same type, which may have been widened.
  uint64_t ShapeOf(idx_t column) const;
  /// Likewise for all columns, in their order.
  uint64_t shape() const { return shape_; }
  /// What a column holds in the files that were written before it was added.
  Value InitialValue(idx_t column) const;
  catalog::Layout Layout() const;
  /// Fills in the columns, with their defaults and constraints.
  void Describe(CreateTableInfo& info) const;

  /// The optimizer takes these as proofs. Null if nothing is known.
  unique_ptr<BaseStatistics> Statistics(idx_t column) const;
  /// False also if it has no such column.
  bool HasNoNulls(FieldId column) const;
  /// The mean size of a decoded value.
  double BytesPerValue(idx_t column) const;

 private:
  void SetShape();
  std::optional<ColumnSketch> Sketch(idx_t column) const;
  const iceberg::ColumnMetrics& Metrics(idx_t column) const { return table_->extent().MetricsOf(fields()[column].id); }
  BaseStatistics GatherStatistics(idx_t column) const;

  std::shared_ptr<const iceberg::Table> table_;
  std::shared_ptr<const SourceRows> source_rows_;
  vector<LogicalType> types_;
  uint64_t shape_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<unique_ptr<BaseStatistics>> statistics_;
};

}  // namespace mirrorlake::engine

#pragma once

#include <duckdb/parser/parsed_data/create_table_info.hpp>

#include <mutex>

#include "catalog/reflection.h"
#include "engine/table/column_sketch.h"
#include "iceberg/table.h"

namespace mirrorlake::engine {

/// Data files that are written but belong to no version of a table yet.
struct NewRows {
  std::vector<iceberg::DataFile> files;
  std::vector<ColumnSketch> sketches;
};

class LakeTable;
using TablePtr = std::shared_ptr<const LakeTable>;

/// One version of an Iceberg table, a user's or a materialization, in DuckDB's terms. Immutable and thread-safe.
class LakeTable {
 public:
  explicit LakeTable(std::shared_ptr<const iceberg::Table> table);
  /// A new table under `parent`, which has no file until the first `Append`. Checks the columns and the layout.
  static TablePtr Plan(const CreateTableInfo& info, const catalog::Layout& layout, const Path& parent,
                       StagedFiles& staged);
  TablePtr Append(const NewRows& rows, StagedFiles& staged) const;

  /// The same rows, but with those of the chosen 128-bit columns whose values allow it read as 64-bit ones. Adding
  /// those up is several times as fast.
  TablePtr Narrowed(const std::vector<bool>& chosen) const;

  const iceberg::Table& iceberg() const { return *table_; }
  const std::vector<iceberg::Field>& fields() const { return table_->metadata().schema.columns; }
  const vector<LogicalType>& types() const { return types_; }
  vector<LogicalType> StoredTypes() const;
  vector<string> Names() const;
  std::optional<idx_t> PositionNamed(const string& name) const;
  idx_t PositionOf(uint64_t field_id) const {
    return table_->metadata().schema.PositionOf(static_cast<FieldId>(field_id));
  }
  /// Fills in the columns, with their defaults and constraints.
  void Describe(CreateTableInfo& info) const;

  /// The optimizer takes these as proofs. Null if nothing is known.
  unique_ptr<BaseStatistics> Statistics(idx_t column) const;
  /// The mean size of a decoded value.
  double BytesPerValue(idx_t column) const;

 private:
  const string* Property(std::string_view kind, idx_t column) const;
  std::optional<ColumnSketch> Sketch(idx_t column) const;
  iceberg::ColumnMetrics Metrics(idx_t column) const;
  BaseStatistics GatherStatistics(idx_t column) const;

  std::shared_ptr<const iceberg::Table> table_;
  vector<LogicalType> types_;
  mutable std::mutex mutex_;
  mutable std::vector<unique_ptr<BaseStatistics>> statistics_;
};

}  // namespace mirrorlake::engine

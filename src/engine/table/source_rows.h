#pragma once

#include "engine/common/duck.h"

namespace mirrorlake::engine {

class LakeTable;
using TablePtr = std::shared_ptr<const LakeTable>;

/// Rows that our scan cannot read: those of plain files, or of a database. Immutable and thread-safe.
///
/// A query binds to a *stand-in*, which is a `LakeTable` with no files, so reflections match it as any other. Only the
/// scans that are left then give way to the plans that read the rows.
class SourceRows {
 public:
  /// A plan for some of the rows. A column that it lacks is NULL, and one of another type is cast.
  struct Part {
    unique_ptr<LogicalOperator> plan;
    vector<string> names;
  };

  struct Growth {
    string obstacle;  ///< Why there is no telling which rows are new. Then the tables are null.
    TablePtr added;
    TablePtr before;
  };

  virtual ~SourceRows() = default;

  /// `wanted` are the names of the columns that are read, virtual ones too.
  virtual std::vector<Part> Bind(Binder& binder, const vector<string>& wanted) const = 0;
  virtual virtual_column_map_t VirtualColumns() const { return {}; }

  /// What a materialization keeps, to ask later for the growth since.
  virtual string Mark() const { return {}; }
  virtual Growth GrowthSince(const string& mark) const = 0;
  /// Throws if reading it now might give other rows than when it was opened.
  virtual void CheckUnchanged(ClientContext& /*context*/) const {}
};

/// What a stand-in has in place of an Iceberg table's metadata.
struct SourceOutline {
  string identity;  ///< The same while its columns and their meaning are.
  string version;
  int64_t estimated_rows = 0;
  vector<string> names;
  vector<LogicalType> types;
};

}  // namespace mirrorlake::engine

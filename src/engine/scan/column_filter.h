#pragma once

#include <duckdb/planner/filter/bloom_filter.hpp>
#include <duckdb/planner/table_filter.hpp>

#include "algebra/value_set.h"
#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// The filters that DuckDB pushed down to one column, sorted by how they can be applied.
struct ColumnFilter {
  struct Part {
    unique_ptr<Expression> predicate;  ///< Over the column as reference 0.
    bool is_optional = false;          ///< A later operator would drop the same rows.
    bool is_in_values = false;         ///< `values` says all that it says.
  };

  ColumnFilter(ClientContext& client, idx_t position_in_scan, LogicalType column_type, const TableFilter& filter);

  /// A superset of the values that can still matter. It shrinks as a top-N query runs.
  algebra::ValueSet ValuesNow() const;

  ClientContext& context;
  idx_t position;
  LogicalType type;
  algebra::ValueSet values = algebra::ValueSet::Everything();
  std::vector<Part> parts;
  std::vector<const BFTableFilter*> blooms;
  std::vector<const TableFilter*> moving;

 private:
  void Add(const TableFilter& filter, bool is_optional);
};

}  // namespace mirrorlake::engine

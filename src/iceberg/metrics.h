#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/scalar.h"
#include "iceberg/schema.h"

namespace mirrorlake::iceberg {

/// What is known of one column in a file or a block. What is absent is unknown.
struct ColumnMetrics {
  std::optional<std::int64_t> null_count;
  std::optional<std::int64_t> nan_count;
  std::optional<Scalar> lower;  ///< Bounds leave out NULL and NaN.
  std::optional<Scalar> upper;
};

/// Makes `total`, which describes `total_rows`, cover `more_rows` as well.
void Extend(ColumnMetrics& total, std::int64_t total_rows, const ColumnMetrics& more, std::int64_t more_rows);

/// What is known of the columns of one or more files. Deleted rows still count.
struct Extent {
  std::int64_t rows = 0;
  std::map<FieldId, ColumnMetrics> metrics;

  const ColumnMetrics& MetricsOf(FieldId column) const;
  void Cover(const Extent& more);

  /// As a table property. Columns that `schema` lacks are left out.
  std::string ToText(const Schema& schema) const;
  static Extent FromText(const std::string& text, const Schema& schema);
};

}  // namespace mirrorlake::iceberg

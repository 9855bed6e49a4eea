#pragma once

#include "engine/scan/lake_scan.h"
#include "spark/connection.h"

namespace mirrorlake::engine {

/// How Hadoop names one of the lake's files.
string HadoopPath(const Path& path);

/// Gives Spark versions of the lake's tables as lists of Parquet files, so it needs no catalog and no plug-in.
class TableViews {
 public:
  /// As a `spark::SourcePrinter`. The files that the filters rule out are left out.
  string Relation(const ScanTarget& target, const algebra::Exprs& columns, const algebra::Exprs& filters,
                  bool with_order);

  const std::vector<spark::View>& views() const { return views_; }
  /// Those that the files hold.
  int64_t rows() const { return rows_; }

 private:
  /// Its columns are named by their field ids. With `is_placed`, it also has each row's `file` and `position`.
  string Add(const LakeTable& table, const std::vector<idx_t>& columns, const iceberg::Files& files, bool is_placed);

  std::vector<spark::View> views_;
  int64_t rows_ = 0;
};

}  // namespace mirrorlake::engine

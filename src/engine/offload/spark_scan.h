#pragma once

#include "engine/common/copyable_scan.h"
#include "engine/offload/staging.h"

namespace mirrorlake::engine {

/// A query for Spark. It runs when its scan starts, so EXPLAIN runs none.
struct SparkQuery {
  string engine;
  string sql;
  std::vector<spark::View> views;
  int64_t rows_read = 0;
  /// If set, it gets the files of the result, and returns those to be scanned.
  std::function<std::vector<Path>(ClientContext&, Staging&, const std::vector<Path>&)> rearrange;
};

struct SparkTarget final : CopyableScan {
  std::shared_ptr<const SparkQuery> query;

  unique_ptr<FunctionData> Copy() const override { return make_uniq<SparkTarget>(*this); }
  bool Equals(const FunctionData& other) const override {
    const auto* same = dynamic_cast<const SparkTarget*>(&other);
    return same != nullptr && same->query == query;
  }
};

const TableFunction& SparkScan();

}  // namespace mirrorlake::engine

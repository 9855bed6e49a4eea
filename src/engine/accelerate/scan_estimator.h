#pragma once

#include "engine/common/duck.h"
#include "rewrite/cost.h"

namespace mirrorlake::engine {

/// Estimates by the very pruning that the scan will do.
class ScanEstimator final : public rewrite::Estimator {
 public:
  explicit ScanEstimator(ClientContext& context) : context_(context) {}

  rewrite::ScanSize Estimate(const algebra::Source& source, const rewrite::Demand& demand, double enough_rows) override;

 private:
  ClientContext& context_;
};

}  // namespace mirrorlake::engine

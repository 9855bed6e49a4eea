#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "algebra/value_set.h"
#include "rewrite/match.h"

namespace mirrorlake::rewrite {

/// What a scan would decode.
struct ScanSize {
  double rows = 0;
  double bytes = 0;
};

/// What a block asks of one of its sources, by column key.
struct Demand {
  std::vector<std::uint64_t> columns;
  std::map<std::uint64_t, algebra::ValueSet> filters;
};

class Estimator {
 public:
  virtual ~Estimator() = default;
  /// What is left after pruning. It may stop counting once it has `enough_rows`.
  virtual ScanSize Estimate(const algebra::Source& source, const Demand& demand, double enough_rows) = 0;
};

enum class Outcome : std::uint8_t { kConsidered, kMatched, kChosen };

/// The best that became of a reflection anywhere in a plan.
struct Verdict {
  Outcome outcome = Outcome::kConsidered;
  std::string reason;

  void Raise(Outcome reached, std::string why);
};

struct Candidate {
  const Materialized* stored = nullptr;
  Verdict* verdict = nullptr;
};

/// The cheapest way to answer `query` from materializations, if that is no dearer than its own sources.
std::optional<algebra::Block> Choose(const algebra::Block& query, std::span<const Candidate> candidates,
                                     algebra::Evaluator& evaluator, Estimator& estimator);

}  // namespace mirrorlake::rewrite

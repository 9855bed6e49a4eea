#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "rewrite/cost.h"
#include "rewrite/match.h"
#include "rewrite/signature.h"

namespace mirrorlake::rewrite {

enum class Outcome : std::uint8_t { kIndexedOut, kConsidered, kMatched, kChosen };

/// The best that became of a reflection anywhere in a plan.
struct Verdict {
  Outcome outcome = Outcome::kIndexedOut;
  std::string reason;
  const char* why_untried = nullptr;  ///< It stands in for a reason, which only trying gives.
  // As in `Match`, wherever it is chosen.
  bool is_starflake = false;
  bool is_compensated = false;
  bool is_stale = false;

  void Raise(Outcome reached, std::string why);
};

/// A reflection that might serve a query.
class Candidate {
 public:
  virtual ~Candidate() = default;
  /// Whether it may have these columns of this source. Cheap.
  virtual bool MayCover(const Digest& source, const ColumnBits& needed) const = 0;
  /// Dear the first time. Null if it cannot be used, and then the verdict says why.
  virtual const Materialized* Open() = 0;

  Verdict verdict;
  bool is_preferred = false;  ///< By a hint: if it matches, it wins over all that are not, and over the tables.
  bool accepts_lag = false;   ///< By a policy, the query may overlook what has changed since the build. Set by `Open`.
  bool has_layout = false;    ///< Its rows are in an order of its own. Likewise.
};

struct Choice {
  algebra::Evaluator& evaluator;
  Estimator& estimator;
  /// Smallest first.
  std::span<Candidate* const> candidates;
  /// Why a candidate's replacement will not do in this place of the plan, or null if it will.
  std::function<const char*(const Candidate&, const algebra::Block&)> objection;
  std::optional<TopRows> top;
  /// Try every candidate, even those that cannot change the result, so that each has a reason.
  bool explains = false;
};

/// The cheapest way to answer `query` from materializations, if that is no dearer than its own sources.
std::optional<algebra::Block> Choose(const algebra::Block& query, const Choice& choice);

}  // namespace mirrorlake::rewrite

#include "rewrite/choice.h"

#include <algorithm>
#include <limits>

#include "algebra/implication.h"

namespace mirrorlake::rewrite {
namespace {

using namespace algebra;

constexpr double kAllRows = std::numeric_limits<double>::infinity();
/// A row that goes through a join costs about this many that are only scanned.
constexpr double kJoinFactor = 4;
/// A summary this small and this much smaller than its table is worth taking before looking at the table's files.
constexpr double kSmallRows = 65'536;
constexpr double kClearGain = 16;

enum class Pruning : std::uint8_t { kIgnored, kCounted };

ScanSize CostOf(const Block& block, Pruning pruning, Estimator& estimator, double enough_rows = kAllRows) {
  std::vector<Demand> demands(block.sources.size());
  if (pruning == Pruning::kCounted) {
    for (const Expr& column : block.Columns()) demands[column->column.source].columns.push_back(column->column.key);
    for (auto& [column, values] : Facts(block.predicates).ColumnValues()) {
      if (!block.sources[column.source].left_join_on) demands[column.source].filters[column.key] = std::move(values);
    }
  }
  const double factor = block.sources.size() > 1 ? kJoinFactor : 1;
  ScanSize total;
  for (std::size_t i = 0; i < demands.size() && total.rows <= enough_rows; ++i) {
    const ScanSize size = estimator.Estimate(block.sources[i], demands[i], enough_rows);
    total.rows += factor * size.rows;
    total.bytes += factor * size.bytes;
  }
  return total;
}

struct Option {
  Block block;
  Verdict* verdict = nullptr;
};

bool BeatsPlainPlan(const Block& replacement, const Block& query, Estimator& estimator) {
  const double most_rows = CostOf(replacement, Pruning::kIgnored, estimator).rows;
  if (most_rows <= kSmallRows && most_rows * kClearGain <= CostOf(query, Pruning::kIgnored, estimator).rows)
    return true;
  const ScanSize cost = CostOf(replacement, Pruning::kCounted, estimator);
  const ScanSize plain = CostOf(query, Pruning::kCounted, estimator, cost.rows);
  return cost.rows <= plain.rows || cost.bytes < plain.bytes;
}

std::size_t Cheapest(const std::vector<Option>& options, Estimator& estimator) {
  if (options.size() == 1) return 0;
  std::vector<std::pair<double, double>> costs;
  for (const Option& option : options) {
    const ScanSize cost = CostOf(option.block, Pruning::kCounted, estimator);
    // Even with no column to read, each row costs something.
    costs.emplace_back(cost.bytes + cost.rows, cost.rows);
  }
  return static_cast<std::size_t>(std::ranges::min_element(costs) - costs.begin());
}

std::optional<Block> ChooseOne(const Block& query, std::span<const Candidate> candidates, Evaluator& evaluator,
                               Estimator& estimator) {
  std::vector<Option> options;
  for (const Candidate& candidate : candidates) {
    Match match = MatchBlock(query, *candidate.stored, evaluator);
    if (match.replacement) {
      options.push_back({*std::move(match.replacement), candidate.verdict});
    } else {
      candidate.verdict->Raise(Outcome::kConsidered, std::move(match.reason));
    }
  }
  if (options.empty()) return std::nullopt;
  Option& best = options[Cheapest(options, estimator)];
  const bool wins = BeatsPlainPlan(best.block, query, estimator);
  for (const Option& option : options) {
    option.verdict->Raise(Outcome::kMatched, wins ? "another reflection is cheaper" : "the tables are cheaper to read");
  }
  if (!wins) return std::nullopt;
  best.verdict->Raise(Outcome::kChosen, "it is the cheapest way to answer");
  return std::move(best.block);
}

}  // namespace

void Verdict::Raise(Outcome reached, std::string why) {
  if (reached < outcome || (reached == outcome && !reason.empty())) return;
  outcome = reached;
  reason = std::move(why);
}

std::optional<Block> Choose(const Block& query, std::span<const Candidate> candidates, Evaluator& evaluator,
                            Estimator& estimator) {
  std::optional<Block> chosen;
  // Each round replaces at least one of the query's own sources.
  for (std::size_t round = 0; round < query.sources.size(); ++round) {
    std::optional<Block> next = ChooseOne(chosen ? *chosen : query, candidates, evaluator, estimator);
    if (!next) break;
    chosen = std::move(next);
  }
  return chosen;
}

}  // namespace mirrorlake::rewrite

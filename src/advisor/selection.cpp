#include "advisor/selection.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

namespace mirrorlake::advisor {
namespace {

/// Each reflection is also something to refresh, to try and to read in a list. So one that does the work of several
/// small ones wins over them.
constexpr double kBytesPerReflection = 1e6;
constexpr double kNoticedShare = 0.05;

class Selector {
 public:
  Selector(const Problem& problem, const std::vector<Option>& options, double budget)
      : problem_(problem), options_(options), bytes_left_(budget) {}

  Selection Run() && {
    while (const std::optional<std::size_t> best = BestToAdd(bytes_left_)) {
      tried_.insert(*best);
      chosen_.insert(*best);
      bytes_left_ -= options_[*best].bytes;
      for (const std::size_t option : std::set(chosen_)) {
        if (GainOf(option, CostsWithout(option)) > 0) continue;
        chosen_.erase(option);
        bytes_left_ += options_[option].bytes;
      }
    }
    Selection selection{.is_short_of_room = BestToAdd(HUGE_VAL).has_value()};
    std::vector<double> costs = CostsWithout(std::nullopt).of_tasks;
    for (const std::size_t option : chosen_) {
      for (const auto& [task, cost] : options_[option].costs) {
        if (cost != costs[task] || !IsFaster(cost, problem_.tasks[task].cost)) continue;
        selection.tasks[option].push_back(task);
        costs[task] = -1;
      }
    }
    return selection;
  }

 private:
  struct Costs {
    std::vector<double> of_tasks;
    std::vector<double> of_queries;
  };

  bool IsFaster(double cost, double than) const {
    return cost < than && than + kBlockOverhead >= problem_.least_factor * (cost + kBlockOverhead);
  }

  /// With the chosen options.
  Costs CostsWithout(std::optional<std::size_t> left_out) const {
    Costs costs;
    for (const Task& task : problem_.tasks) costs.of_tasks.push_back(task.cost);
    for (const WeightedQuery& query : problem_.queries) costs.of_queries.push_back(query.cost);
    for (const std::size_t option : chosen_) {
      if (option == left_out) continue;
      for (const auto& [task, cost] : options_[option].costs) {
        const double saving = std::max(costs.of_tasks[task] - cost, 0.0);
        costs.of_tasks[task] = std::min(costs.of_tasks[task], cost);
        costs.of_queries[problem_.tasks[task].query] -= saving;
      }
    }
    return costs;
  }

  double GainOf(std::size_t option, const Costs& costs) const {
    std::map<std::size_t, double> savings;
    for (const auto& [task, cost] : options_[option].costs) {
      if (IsFaster(cost, costs.of_tasks[task])) savings[problem_.tasks[task].query] += costs.of_tasks[task] - cost;
    }
    double gain = -options_[option].upkeep;
    for (const auto& [position, saving] : savings) {
      const WeightedQuery& query = problem_.queries[position];
      if (saving >= kNoticedShare * (costs.of_queries[position] + query.fixed_cost)) gain += query.weight * saving;
    }
    return gain;
  }

  std::optional<std::size_t> BestToAdd(double most_bytes) const {
    const Costs costs = CostsWithout(std::nullopt);
    std::optional<std::size_t> best;
    double best_score = 0;
    for (std::size_t option = 0; option < options_.size(); ++option) {
      if (tried_.contains(option) || options_[option].bytes > most_bytes) continue;
      const double score = GainOf(option, costs) / (options_[option].bytes + kBytesPerReflection);
      if (score > best_score) std::tie(best, best_score) = std::pair(option, score);
    }
    return best;
  }

  const Problem& problem_;
  const std::vector<Option>& options_;
  double bytes_left_;
  std::set<std::size_t> tried_;
  std::set<std::size_t> chosen_;
};

}  // namespace

Selection Select(const Problem& problem, const std::vector<Option>& options, double budget) {
  return Selector(problem, options, budget).Run();
}

}  // namespace mirrorlake::advisor

#pragma once

#include <cstddef>
#include <map>
#include <vector>

namespace mirrorlake::advisor {

/// What any block costs, however little it reads, in the units of `rewrite::CostOf`.
inline constexpr double kBlockOverhead = 1e6;

/// A piece of a query's work that a reflection might do.
struct Task {
  std::size_t query = 0;
  double cost = 0;
};

struct WeightedQuery {
  double weight = 0;
  double cost = 0;        ///< Of all its tasks and its other blocks.
  double fixed_cost = 0;  ///< Of planning, which no reflection saves.
};

struct Option {
  double bytes = 0;
  double upkeep = 0;                    ///< The cost of its refreshes, for as long as the queries' weights take.
  std::map<std::size_t, double> costs;  ///< Of each task that it can do, by position.
};

struct Problem {
  std::vector<WeightedQuery> queries;
  std::vector<Task> tasks;
  /// A gain counts only if it makes its task so many times as fast, and would be noticed in its query.
  double least_factor = 1;
};

struct Selection {
  /// By each chosen option, the tasks that no other does better.
  std::map<std::size_t, std::vector<std::size_t>> tasks;
  bool is_short_of_room = false;  ///< An option that did not fit would still gain.
};

/// Takes the option that gains the most for each byte until none fits, and gives back those that later ones make
/// needless.
Selection Select(const Problem& problem, const std::vector<Option>& options, double budget);

}  // namespace mirrorlake::advisor

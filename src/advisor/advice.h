#pragma once

#include <set>
#include <span>

#include "advisor/lab.h"

namespace mirrorlake::advisor {

/// What the names of recommended reflections start with, and of those that a lake makes by itself.
inline constexpr std::string_view kAdvisedPrefix = "advised_";
inline constexpr std::string_view kAutonomousPrefix = "auto_";

struct Terms {
  catalog::WorkloadClause source;  ///< Of the workload, for the layouts to learn from and for messages.
  /// For all that is advised, now or earlier. Without one, the workload's tables may have half their size in advice.
  std::optional<double> budget;
  std::span<const catalog::Reflection> existing;
  std::set<std::string> barred;  ///< The names of designs that have been tried, and are not to be again.
  bool ignores_served = false;   ///< A query that reads a reflection already is not to count.
  std::string_view name_prefix = kAdvisedPrefix;
  double least_runs = 1;      ///< Of a shape that is to count.
  double least_factor = 1.5;  ///< See `Problem`.
};

struct Recommendation {
  std::string name;
  catalog::ReflectionKind kind{};
  std::string table;    ///< The fact table, for people.
  std::string dataset;  ///< What the reflection goes on, in SQL.
  std::optional<std::string> view_sql;
  std::string reflection_sql;
  double rows = 0;
  double bytes = 0;
  double gain = 0;                                  ///< How many times as fast the queries that it serves would be.
  double saved_share = 0;                           ///< Of the work of the whole workload.
  std::vector<const sql::Workload::Shape*> served;  ///< The heaviest first.

  /// How many statements of the workload it serves.
  double Queries() const;
};

struct Advice {
  std::vector<Recommendation> recommendations;  ///< The most gain for each byte first.
  double bytes_left = 0;                        ///< Of the budget, before any of them.
  bool is_short_of_room = false;                ///< With a larger budget it would be another.
  std::string summary;                          ///< If there are none, it says why.
};

/// The advice points into the workload.
Advice Advise(Lab& lab, const sql::Workload& workload, const Terms& terms);

}  // namespace mirrorlake::advisor

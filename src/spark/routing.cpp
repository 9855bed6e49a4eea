#include "spark/routing.h"

#include <format>
#include <ranges>

#include "base/text.h"
#include "spark/values.h"

namespace mirrorlake::spark {
namespace {

using namespace layout;

std::string CellName(std::size_t subject) { return std::format("cell{}", subject); }

/// A binary search among the bounds from `first` up to `end`.
std::string CellSql(const std::string& value, const algebra::Type& type, const Scale& scale, std::size_t first,
                    std::size_t end) {
  if (first == end) return std::to_string(kFirstValueCell + first);
  const std::size_t middle = (first + end) / 2;
  return std::format("IF({} < {}, {}, {})", value, ValueSql(type, scale.bounds()[middle]),
                     CellSql(value, type, scale, first, middle), CellSql(value, type, scale, middle + 1, end));
}

std::string HoldsSql(const Conjunction& conjunction) {
  const auto of_term = [](const Term& term) {
    std::vector<Cell> edges = EdgesOf(term.cells);
    if (edges.size() % 2 != 0) edges.push_back(kMostCells);
    const auto of_run = [&](const auto& run) {
      return std::format("{} BETWEEN {} AND {}", CellName(term.subject), run[0], run[1] - 1);
    };
    return std::format("({})", edges.empty() ? "false" : Join(edges | std::views::chunk(2), " OR ", of_run));
  };
  return conjunction.empty() ? "true" : Join(conjunction, " AND ", of_term);
}

/// A number with a bit for each feature that holds.
std::string BitsSql(std::span<const Feature> features, const auto& place_of) {
  std::string sql = "0L";
  for (std::size_t i = 0; i < features.size(); ++i)
    sql += std::format(" | IF({}, shiftleft(1L, {}), 0L)", HoldsSql(features[i].terms), place_of(i));
  return sql;
}

std::string LeafSql(const Routes& routes, std::int32_t at) {
  if (at < 0) return std::to_string(~at);
  const Routes::Node& node = routes.nodes[static_cast<std::size_t>(at)];
  return std::format("IF({}, {}, {})", HoldsSql(routes.cuts[node.cut]), LeafSql(routes, node.yes),
                     LeafSql(routes, node.no));
}

/// Within its leaf, the lightest cluster that gains no bit by the row.
std::string ClusterSql(const Routes& routes, std::size_t words) {
  std::string sql = "CASE leaf";
  for (const auto [leaf, clusters] : std::views::enumerate(routes.clusters)) {
    sql += std::format(" WHEN {} THEN CASE WHEN false THEN 0", leaf);
    for (const auto [position, all] : std::views::enumerate(clusters)) {
      const auto lacks = [&](std::size_t i) {
        return std::format("(word{} & {}L) = 0", i, static_cast<std::int64_t>(~all.at(i)));
      };
      sql += std::format(" WHEN {} THEN {}", Join(std::views::iota(0UZ, words), " AND ", lacks), position);
    }
    sql += std::format(" ELSE {} END", clusters.size());
  }
  return sql + " END";
}

}  // namespace

std::string RoutedSql(const Learned& learned, const std::vector<Subject>& subjects, const std::string& columns,
                      const std::string& view) {
  std::string values = "*";
  std::string cells = "*";
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    const Scale& scale = learned.scales[i];
    const std::string value = std::format("value{}", i);
    values += std::format(", {} AS {}", subjects[i].sql, value);
    cells += std::format(", IF({} IS NULL, {}, {}) AS {}", value, kNullCell,
                         CellSql(value, *subjects[i].type, scale, 0, scale.bounds().size()), CellName(i));
  }
  const auto features = [&](std::size_t first, std::size_t count) {
    const std::span<const Feature> rest = std::span(learned.features).subspan(std::min(first, learned.features.size()));
    return rest.first(std::min(count, rest.size()));
  };
  const Routes& routes = learned.routes;
  std::string keys = std::format(
      "*, {} AS leaf, {} AS features", LeafSql(routes, routes.nodes.empty() ? ~0 : 0),
      BitsSql(features(0, Router::kOrderingFeatures), [](std::size_t i) { return Router::kOrderingFeatures - 1 - i; }));
  const std::size_t words = std::max(WordsFor(features(0, kVectorBits).size()), 1UZ);
  for (std::size_t i = 0; i < words && !routes.clusters.empty(); ++i)
    keys += std::format(", {} AS word{}", BitsSql(features(i * kWordBits, kWordBits), std::identity()), i);
  return std::format(
      "SELECT {} FROM (SELECT *, {} AS cluster FROM (SELECT {} FROM (SELECT {} FROM (SELECT {} FROM {}))))"
      " ORDER BY leaf, cluster, features{}",
      columns, routes.clusters.empty() ? "0" : ClusterSql(routes, words), keys, cells, values, view,
      subjects.empty() ? "" : std::format(", value{}", learned.lead));
}

}  // namespace mirrorlake::spark

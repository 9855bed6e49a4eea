#include "rewrite/star.h"

#include <algorithm>
#include <limits>

#include "algebra/implication.h"

namespace mirrorlake::rewrite {
namespace {

using namespace algebra;
using Sources = std::set<std::size_t>;

bool EquatesColumns(const Expr& predicate) {
  return predicate->op == Op::kEqual && predicate->args[0]->op == Op::kColumn && predicate->args[1]->op == Op::kColumn;
}

/// Outwards from the fact table, nearest first.
std::vector<std::size_t> OrderFrom(const Block& block, std::size_t fact) {
  std::vector<Sources> links;
  for (const Expr& predicate : block.predicates) links.push_back(SourcesOf({predicate}));
  std::vector<std::size_t> order = {fact};
  Sources placed = {fact};
  const auto is_ready = [&](Sources needed, std::size_t source) {
    needed.erase(source);
    return std::ranges::includes(placed, needed);
  };
  while (order.size() < block.sources.size()) {
    std::vector<std::size_t> linked;
    std::vector<std::size_t> loose;
    for (std::size_t i = 0; i < block.sources.size(); ++i) {
      const std::optional<Exprs>& on = block.sources[i].left_join_on;
      if (placed.contains(i) || (on && !is_ready(SourcesOf(*on), i))) continue;
      const auto links_it = [&](const Sources& link) {
        return link.size() > 1 && link.contains(i) && is_ready(link, i);
      };
      (on || std::ranges::any_of(links, links_it) ? linked : loose).push_back(i);
    }
    if (linked.empty()) linked.push_back(loose.at(0));
    order.insert(order.end(), linked.begin(), linked.end());
    placed.insert(linked.begin(), linked.end());
  }
  return order;
}

/// The same predicates, but with each class of equal columns tied to its earliest member, however it was written.
Exprs TiedToEarliest(const Exprs& predicates, const std::vector<std::size_t>& rank) {
  const Facts facts(predicates);
  Exprs tied;
  for (const Expr& predicate : predicates) {
    const Exprs members = EquatesColumns(predicate) ? facts.EqualTo(predicate->args[0]) : Exprs();
    if (members.size() < 2 || !Contains(members, predicate->args[1])) {
      tied.push_back(predicate);
      continue;
    }
    const Expr earliest =
        std::ranges::min(members, {}, [&](const Expr& member) { return rank[member->column.source]; });
    for (const Expr& member : members) {
      if (!Same(member, earliest)) AddOnce(tied, Predicate(Op::kEqual, {earliest, member}));
    }
  }
  return tied;
}

}  // namespace

Star::Star(const Block& block, std::size_t fact) : order(OrderFrom(block, fact)), arms(block.sources.size()) {
  std::vector<std::size_t> rank(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  for (const Expr& predicate : TiedToEarliest(block.predicates, rank)) {
    Sources read = SourcesOf({predicate});
    read.insert(fact);
    arms[std::ranges::max(read, {}, [&](std::size_t source) { return rank[source]; })].conditions.push_back(predicate);
  }
  for (const std::size_t source : order) {
    Sources needed = SourcesOf(arms[source].conditions);
    needed.merge(SourcesOf(block.sources[source].left_join_on.value_or(Exprs())));
    needed.insert(fact);
    needed.erase(source);
    arms[source].context = needed;
    for (const std::size_t other : needed)
      arms[source].context.insert(arms[other].context.begin(), arms[other].context.end());
  }
}

bool Star::IsMeasurable(const Block& block, std::size_t source) const {
  const Source& joined = block.sources[source];
  return source != order.front() && !joined.is_attached && (!joined.left_join_on || arms[source].conditions.empty());
}

const Exprs& Star::ConditionsOf(const Block& block, std::size_t source) const {
  const std::optional<Exprs>& on = block.sources[source].left_join_on;
  return on ? *on : arms[source].conditions;
}

std::vector<std::size_t> Star::Reaching(std::size_t source, Exprs& predicates) const {
  std::vector<std::size_t> sources = {order.front()};
  std::ranges::remove_copy(arms[source].context, std::back_inserter(sources), order.front());
  // In front, as an earlier condition may guard a later one.
  auto place = predicates.begin();
  for (const std::size_t each : sources) {
    const Exprs& own = arms[each].conditions;
    place = predicates.insert(place, own.begin(), own.end()) + std::ssize(own);
  }
  return sources;
}

std::size_t ChooseFact(const Block& block, const std::function<double(const ColumnRef&)>& uniqueness) {
  std::size_t best = 0;
  double best_score = std::numeric_limits<double>::lowest();
  for (std::size_t fact = 0; fact < block.sources.size(); ++fact) {
    if (block.sources[fact].left_join_on) continue;
    const Star star(block, fact);
    double score = 0;
    for (std::size_t source = 0; source < star.arms.size(); ++source) {
      for (const Expr& condition : star.arms[source].conditions) {
        if (condition->op != Op::kEqual || SourcesOf({condition}).size() < 2) continue;
        ForEach(Op::kColumn, condition,
                [&](const Expr& key) { score += (key->column.source == source ? 1 : -1) * uniqueness(key->column); });
      }
    }
    if (score > best_score) std::tie(best, best_score) = std::pair(fact, score);
  }
  return best;
}

}  // namespace mirrorlake::rewrite

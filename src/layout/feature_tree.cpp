#include <utility>

#include "layout/cut_chooser.h"

namespace mirrorlake::layout {
namespace {

struct Growing {
  std::span<Group> groups;
  std::optional<std::uint32_t> cut;
  std::size_t yes_groups = 0;
  std::size_t first_child = 0;
};

/// Keeps the order on both sides, so that rows are visited as they lie in memory.
std::size_t Split(const Rows& rows, const Conjunction& cut, std::span<Group> groups, std::vector<Group>& others) {
  constexpr std::size_t kAhead = 16;
  others.resize(groups.size());
  std::size_t kept = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    __builtin_prefetch(rows[groups[std::min(i + kAhead, groups.size() - 1)].row]);
    const Group group = groups[i];
    groups[kept] = others[i - kept] = group;
    kept += Holds(cut, rows[group.row]) ? 1 : 0;
  }
  std::copy_n(others.begin(), groups.size() - kept, groups.subspan(kept).begin());
  return kept;
}

/// Numbers the leaves from left to right, and keeps only the cuts that are used.
Routes RoutesOf(const std::vector<Growing>& tree, const std::vector<Conjunction>& cuts) {
  Routes routes;
  routes.nodes.reserve(tree.size() / 2);
  std::map<std::uint32_t, std::uint32_t> kept_cuts;
  std::int32_t root = 0;
  std::int32_t leaves = 0;
  for (std::vector<std::pair<std::size_t, std::int32_t*>> waiting = {{0, &root}}; !waiting.empty();) {
    const auto [at, link] = waiting.back();
    waiting.pop_back();
    if (!tree[at].cut) {
      *link = ~leaves++;
      continue;
    }
    const auto [cut, is_new] = kept_cuts.try_emplace(*tree[at].cut, routes.cuts.size());
    if (is_new) routes.cuts.push_back(cuts[cut->first]);
    *link = static_cast<std::int32_t>(routes.nodes.size());
    Routes::Node& node = routes.nodes.emplace_back(cut->second);
    waiting.emplace_back(tree[at].first_child + 1, &node.no);
    waiting.emplace_back(tree[at].first_child, &node.yes);
  }
  return routes;
}

}  // namespace

Routes GrowFeatureTree(Training training) {
  std::vector<CutChooser> choosers(training.workers.threads, CutChooser(training));
  std::vector<std::vector<Group>> scratch(choosers.size());
  const std::vector<Conjunction>& cuts = choosers.front().cuts();
  std::vector<Growing> tree = {{training.groups}};
  for (std::size_t level = 0, end = 1; level < end; level = std::exchange(end, tree.size())) {
    training.workers.ForEach(end - level, [&](std::size_t i, std::size_t thread) {
      Growing& node = tree[level + i];
      node.cut = choosers[thread].Choose(node.groups);
      if (node.cut) node.yes_groups = Split(training.rows, cuts[*node.cut], node.groups, scratch[thread]);
    });
    for (std::size_t i = level; i < end; ++i) {
      if (!tree[i].cut) continue;
      tree[i].first_child = tree.size();
      const Growing parent = tree[i];
      tree.push_back({parent.groups.first(parent.yes_groups)});
      tree.push_back({parent.groups.subspan(parent.yes_groups)});
    }
  }
  return RoutesOf(tree, cuts);
}

}  // namespace mirrorlake::layout

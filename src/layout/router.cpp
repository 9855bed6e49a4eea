#include "layout/router.h"

namespace mirrorlake::layout {

Router::Router(const Routes& routes, std::span<const Scale> scales, std::span<const Conjunction> features)
    : routes_(routes), vectors_(scales, features.first(std::min(features.size(), kVectorBits))), first_places_{0} {
  for (const std::vector<FeatureVector>& clusters : routes.clusters)
    first_places_.push_back(first_places_.back() + static_cast<std::uint32_t>(clusters.size()) + 1);
}

std::uint32_t Router::PlaceOf(const Cell* row) const {
  std::int32_t at = routes_.nodes.empty() ? ~0 : 0;
  while (at >= 0) {
    const Routes::Node& node = routes_.nodes[static_cast<std::size_t>(at)];
    at = Holds(routes_.cuts[node.cut], row) ? node.yes : node.no;
  }
  const auto leaf = static_cast<std::uint32_t>(~at);
  if (routes_.clusters.empty()) return leaf;
  // The lightest cluster that gains no bit by the row, or else a place after them all.
  const FeatureVector own = vectors_.Of(row);
  const std::vector<FeatureVector>& clusters = routes_.clusters[leaf];
  const auto home = std::ranges::find_if(clusters, [&](const FeatureVector& all) {
    return std::ranges::equal(own, all, [](Word part, Word whole) { return (part & ~whole) == 0; });
  });
  return first_places_[leaf] + static_cast<std::uint32_t>(home - clusters.begin());
}

std::uint64_t Router::SortKeyOf(const Cell* row) const {
  std::uint64_t key = PlaceOf(row);
  const Word bits = vectors_.Of(row).front();
  for (std::size_t i = 0; i < kOrderingFeatures; ++i) key = (key << 1U) | ((bits >> i) & 1U);
  return key;
}

std::vector<std::size_t> CutIntoBlocks(std::span<const std::size_t> runs, std::size_t block_rows) {
  std::vector<std::size_t> blocks;
  std::size_t pending = 0;
  for (const std::size_t run : runs) {
    pending += run;
    for (std::size_t count = (pending + (block_rows / 2)) / block_rows; count > 0; --count) {
      blocks.push_back(pending / count);
      pending -= blocks.back();
    }
  }
  if (pending > 0) blocks.push_back(pending);
  return blocks;
}

}  // namespace mirrorlake::layout

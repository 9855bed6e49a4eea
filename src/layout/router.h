#pragma once

#include "layout/augmentation.h"

namespace mirrorlake::layout {

/// The outcome of partitioning: a binary tree of cuts, whose leaves may be divided further into clusters.
struct Routes {
  /// A child that is not negative is a node, and `~child` of any other is a leaf.
  struct Node {
    std::uint32_t cut = 0;
    std::int32_t yes = 0;
    std::int32_t no = 0;
  };

  std::vector<Conjunction> cuts;
  /// Each before its children. With none, there is just leaf 0. Leaves that are numbered alike hold rows that are.
  std::vector<Node> nodes;
  /// If any, for each leaf the union vectors of its clusters, the lightest first.
  std::vector<std::vector<FeatureVector>> clusters;
};

/// Sends any row, seen in training or not, to a *place*. Rows of one place belong in one block. Thread-safe.
class Router {
 public:
  static constexpr std::size_t kOrderingFeatures = 32;

  /// The clusters' vectors speak of the first `features`. `routes` must outlive this object.
  Router(const Routes& routes, std::span<const Scale> scales, std::span<const Conjunction> features);

  std::uint32_t PlaceOf(const Cell* row) const;
  /// Sorts rows by place, and then by their first features, for when a place has more rows than a block.
  std::uint64_t SortKeyOf(const Cell* row) const;
  static std::uint32_t PlaceIn(std::uint64_t sort_key) {
    return static_cast<std::uint32_t>(sort_key >> kOrderingFeatures);
  }

 private:
  const Routes& routes_;
  RowVectors vectors_;
  std::vector<std::uint32_t> first_places_;  ///< By leaf.
};

/// The sizes of the blocks for one partition's rows, which come in runs of one place each. A run that is too short
/// shares a block with the next, and one that is too long is cut evenly.
std::vector<std::size_t> CutIntoBlocks(std::span<const std::size_t> runs, std::size_t block_rows);

}  // namespace mirrorlake::layout

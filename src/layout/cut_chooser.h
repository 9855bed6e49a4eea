#pragma once

#include <optional>

#include "layout/partitioning.h"

namespace mirrorlake::layout {

/// Chooses the cut for one node of the feature tree. Each thread needs a copy of its own.
class CutChooser {
 public:
  explicit CutChooser(const Training& training);

  /// The training's features, each query's terms, the one-sided halves of those, and quantiles of each subject.
  const std::vector<Conjunction>& cuts() const { return cuts_; }

  /// Nothing if no cut leaves enough rows for a block on both sides.
  std::optional<std::uint32_t> Choose(std::span<const Group> groups);

 private:
  /// As the cuts that must each hold for some row of a block, or the branch skips it.
  using Branch = std::vector<std::uint32_t>;
  struct Reader {
    std::vector<Branch> branches;
    double weight = 0;
  };
  /// Bitmaps over `candidates_`, for their two sides.
  struct Sides {
    std::vector<Word> yes;
    std::vector<Word> no;
  };

  Branch BranchOf(const Conjunction& terms) const;
  std::span<const Word> Bitmap(std::size_t cut) const;
  /// The sides that have a row for which this cut holds.
  const Sides& SidesWith(std::uint32_t cut);
  /// For each candidate, the weight of the queries that skip a side and not the node, times that side's share.
  std::vector<double> Gains(std::size_t rows);
  bool FillsBlocks(std::span<const Cell* const> sample, std::uint32_t cut, double factor) const;

  const Training& training_;
  std::size_t skipping_cuts_ = 0;  ///< The first so many are features or terms, by which a scan can skip.
  std::vector<Conjunction> cuts_;
  std::vector<Reader> readers_;
  FeatureBitmaps bitmaps_;

  // Of the node at hand.
  std::vector<Word> bits_;
  std::vector<std::size_t> counts_;
  std::vector<std::uint32_t> candidates_;
  std::vector<Sides> sides_;
};

}  // namespace mirrorlake::layout

#pragma once

#include <span>
#include <vector>

#include "layout/scale.h"

namespace mirrorlake::layout {

/// Rows as their cells, one row after another.
struct Rows {
  std::size_t width = 1;
  std::vector<Cell> cells;

  std::size_t size() const { return cells.size() / width; }
  const Cell* operator[](std::size_t row) const { return cells.data() + (row * width); }
};

/// A row, and the number of rows that it stands for.
struct Group {
  std::uint32_t row = 0;
  std::uint32_t count = 1;
};

std::size_t CountOf(std::span<const Group> groups);
/// About `wanted` of the rows, evenly spaced, or all if there are no more. A group's may come several times.
std::vector<const Cell*> SampleOf(const Rows& rows, std::span<const Group> groups, std::size_t wanted);

/// Tells how many rows share a partition with the average one of them, which is all that their blocks can be made of.
/// In training, a row's last cell is a tag for its partition.
class PartitionTally {
 public:
  void Add(Cell tag) {
    pairs_ += 2 * counts_[tag]++;
    ++rows_;
  }
  /// If each row that was added stands for `factor` of them.
  double RowsTogether(double factor) const {
    return rows_ == 0 ? 0 : factor * (1 + (static_cast<double>(pairs_) / static_cast<double>(rows_)));
  }

  static constexpr std::size_t kTags = 1024;

 private:
  std::vector<std::size_t> counts_ = std::vector<std::size_t>(kTags);
  std::size_t rows_ = 0;
  std::size_t pairs_ = 0;
};

}  // namespace mirrorlake::layout

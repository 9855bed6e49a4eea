#include "layout/partitioning.h"

#include <utility>

namespace mirrorlake::layout {

std::vector<Cell> QuantilesOf(std::span<const Cell* const> sample, std::size_t subject, std::size_t count) {
  std::array<std::size_t, kMostCells> rows_in{};
  for (const Cell* row : sample) ++rows_in[row[subject]];
  std::vector<Cell> starts;
  std::size_t below = 0;
  std::size_t range = 0;
  for (Cell cell = 0; cell < kMostCells; below += rows_in[cell++]) {
    if (rows_in[cell] == 0) continue;
    const std::size_t own_range = (below + (rows_in[cell] / 2)) * (count + 1) / sample.size();
    if (std::exchange(range, own_range) != own_range && below > 0) starts.push_back(cell);
  }
  return starts;
}

}  // namespace mirrorlake::layout

#include "layout/rows.h"

#include <algorithm>

namespace mirrorlake::layout {

std::size_t CountOf(std::span<const Group> groups) {
  std::size_t count = 0;
  for (const Group& group : groups) count += group.count;
  return count;
}

std::vector<const Cell*> SampleOf(const Rows& rows, std::span<const Group> groups, std::size_t wanted) {
  const std::size_t count = CountOf(groups);
  wanted = std::min(wanted, count);
  std::vector<const Cell*> sample;
  sample.reserve(wanted);
  std::size_t due = 0;
  for (const Group& group : groups) {
    for (due += group.count * wanted; due >= count; due -= count) sample.push_back(rows[group.row]);
  }
  return sample;
}

}  // namespace mirrorlake::layout

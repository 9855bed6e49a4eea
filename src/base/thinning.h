#pragma once

#include <cmath>
#include <vector>

namespace mirrorlake {

/// Leaves at most `most` of some weighted items, as a systematic sample: each stretch of the list keeps its weight.
template <class Item>
void ThinTo(std::size_t most, std::vector<Item>& items) {
  if (items.size() <= most) return;
  double total = 0;
  for (const Item& item : items) total += item.weight;
  const double step = total / static_cast<double>(most);
  double due = step / 2;
  for (Item& item : items) {
    due += item.weight;
    item.weight = step * std::floor(due / step);
    due -= item.weight;
  }
  std::erase_if(items, [](const Item& item) { return item.weight <= 0; });
}

}  // namespace mirrorlake

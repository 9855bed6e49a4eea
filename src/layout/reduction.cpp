#include "layout/reduction.h"

#include <algorithm>
#include <bit>
#include <string_view>

namespace mirrorlake::layout {

std::vector<Group> Reduce(const Rows& rows, const Workers& workers) {
  const auto bytes_of = [&](std::size_t row) {
    return std::string_view(reinterpret_cast<const char*>(rows[row]), rows.width * sizeof(Cell));
  };
  // Equal rows fall into the same part, which is small enough for its table to stay in the processor's cache.
  constexpr std::size_t kRowsPerPart = 32'768;
  struct Hashed {
    std::uint32_t row;
    std::uint32_t hash;
  };
  std::vector<std::vector<Hashed>> parts(std::bit_ceil(1 + (rows.size() / kRowsPerPart)));
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    const std::uint64_t hash = std::hash<std::string_view>()(bytes_of(row));
    parts[(hash >> 32U) & (parts.size() - 1)].push_back({row, static_cast<std::uint32_t>(hash)});
  }
  std::vector<Group> groups(rows.size(), {.count = 0});
  workers.ForEach(parts.size(), [&](std::size_t part, std::size_t) {
    std::vector<const Hashed*> table(std::bit_ceil((2 * parts[part].size()) + 1));
    for (const Hashed& each : parts[part]) {
      std::size_t slot = each.hash & (table.size() - 1);
      while (table[slot] != nullptr &&
             (table[slot]->hash != each.hash || bytes_of(table[slot]->row) != bytes_of(each.row)))
        slot = (slot + 1) & (table.size() - 1);
      if (table[slot] == nullptr) table[slot] = &each;
      Group& group = groups[table[slot]->row];
      group = {table[slot]->row, group.count + 1};
    }
  });
  std::erase_if(groups, [](const Group& group) { return group.count == 0; });
  return groups;
}

}  // namespace mirrorlake::layout

#pragma once

#include <cstddef>

namespace mirrorlake::engine {

/// For a top-N query: the blocks with the best values of a column go first, and their rows then rule out the rest.
struct BlockOrder {
  std::size_t column = 0;
  bool is_descending = false;
};

}  // namespace mirrorlake::engine

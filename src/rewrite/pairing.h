#pragma once

#include <vector>

#include "algebra/block.h"

namespace mirrorlake::rewrite {

/// For each source of a materialization's definition, the position of the query's source that it stands for.
using Pairing = std::vector<std::size_t>;

/// The ways to pair sources that hold the same rows. There are several only with self-joins, and never very many.
std::vector<Pairing> PairSources(const algebra::Block& definition, const algebra::Block& query);

}  // namespace mirrorlake::rewrite

#pragma once

#include <functional>
#include <optional>

#include "algebra/implication.h"
#include "rewrite/materialized.h"

namespace mirrorlake::rewrite {

/// For each source of a materialization's definition, the position of the query's source that it stands for, or
/// nothing for a join that the query leaves out.
using Pairing = std::vector<std::optional<std::size_t>>;

/// The positions that the definition's sources take in the query's terms. After the query's own comes one for the
/// materialization, and then one for each source of the definition, used if it is left out.
std::vector<std::size_t> PositionsOf(const Pairing& pairing, std::size_t query_sources);

/// Offers `accept` the pairings under which the definition's predicates hold of the query's rows, those that leave
/// out least first, until it takes one. The search is bounded. Returns why the nearest miss was one, if there was any.
std::string PairSources(const Materialized& stored, const algebra::Block& query, const algebra::Facts& query_facts,
                        const std::function<bool(const Pairing&)>& accept);

}  // namespace mirrorlake::rewrite

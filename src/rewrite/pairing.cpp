#include "rewrite/pairing.h"

#include <algorithm>

namespace mirrorlake::rewrite {
namespace {

constexpr std::size_t kMostPairings = 120;

void Extend(const algebra::Block& definition, const algebra::Block& query, Pairing& start, std::vector<Pairing>& all) {
  if (start.size() == definition.sources.size()) {
    all.push_back(start);
    return;
  }
  for (std::size_t i = 0; i < query.sources.size() && all.size() < kMostPairings; ++i) {
    if (query.sources[i].identity != definition.sources[start.size()].identity) continue;
    if (std::ranges::find(start, i) != start.end()) continue;
    start.push_back(i);
    Extend(definition, query, start, all);
    start.pop_back();
    // Equal sources are interchangeable here, so if one choice leads nowhere, none does.
    if (all.empty()) return;
  }
}

}  // namespace

std::vector<Pairing> PairSources(const algebra::Block& definition, const algebra::Block& query) {
  std::vector<Pairing> all;
  Pairing start;
  Extend(definition, query, start, all);
  return all;
}

}  // namespace mirrorlake::rewrite

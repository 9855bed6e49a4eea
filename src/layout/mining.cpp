#include "layout/mining.h"

#include <unordered_map>
#include <unordered_set>

#include "layout/augmentation.h"

namespace mirrorlake::layout {

std::vector<Conjunction> TermsOf(std::span<const Feature> features) {
  std::vector<Conjunction> terms;
  std::ranges::transform(features, std::back_inserter(terms), &Feature::terms);
  return terms;
}

std::vector<Feature> Tally(std::span<const Feature> features) {
  std::vector<Feature> distinct;
  std::unordered_map<Conjunction, std::size_t, Hash> places;
  for (const Feature& feature : features) {
    if (feature.terms.empty()) continue;
    const auto [place, is_new] = places.try_emplace(feature.terms, distinct.size());
    if (is_new) distinct.push_back({feature.terms});
    distinct[place->second].weight += feature.weight;
  }
  std::ranges::stable_sort(distinct, std::greater(), &Feature::weight);
  return distinct;
}

std::vector<FilterSets::Set> FilterSets::ClosedSets(const std::vector<Set>& transactions) {
  std::vector<Set> sets;
  std::unordered_set<Set> known = {Set()};
  const auto add = [&](const Set& set) {
    if (sets.size() < kMostCandidates && known.insert(set).second) sets.push_back(set);
  };
  std::ranges::for_each(transactions, add);
  // Breadth first, so that under the cap every transaction has met some others.
  for (std::size_t next = 0; next < sets.size() && sets.size() < kMostCandidates; ++next) {
    for (const Set& transaction : transactions) add(sets[next] & transaction);
  }
  return sets;
}

FilterSets::FilterSets(std::span<const Feature> logged, std::span<const Scale> scales,
                       std::span<const Cell* const> sample)
    : logged_(Tally(logged)) {
  logged_.resize(std::min(logged_.size(), kMostItems));
  std::vector<Feature> items;
  for (const Feature& each : logged_) {
    for (const Term& term : each.terms) items.push_back({{term}, each.weight});
  }
  items = Tally(items);
  items.resize(std::min(items.size(), kMostItems));

  std::vector<Set> transactions(logged_.size());
  std::vector<Set> holders(items.size());
  for (std::size_t item = 0; item < items.size(); ++item) {
    for (std::size_t i = 0; i < logged_.size(); ++i)
      transactions[i][item] = holders[item][i] = Subsumes(items[item].terms, logged_[i].terms);
  }

  std::vector<Conjunction> conjunctions;
  for (const Set& set : ClosedSets(transactions)) {
    Candidate& candidate = candidates_.emplace_back(Candidate{.items = set.count()});
    Set subsumed = ~Set();
    for (std::size_t item = 0; item < items.size(); ++item) {
      if (!set[item]) continue;
      Restrict(candidate.terms, items[item].terms.front());
      subsumed &= holders[item];
    }
    for (std::size_t i = 0; i < logged_.size(); ++i) {
      if (subsumed[i]) candidate.subsumed.push_back(static_cast<std::uint16_t>(i));
    }
    conjunctions.push_back(candidate.terms);
  }

  FeatureBitmaps bitmaps(scales, conjunctions);
  bitmaps.Load(sample);
  std::vector<Word> bitmap(bitmaps.words());
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    bitmaps.Fill(i, bitmap.data());
    candidates_[i].rows = CountBits(bitmap);
  }
  std::ranges::stable_sort(candidates_, {}, [](const Candidate& each) { return std::pair(each.rows, ~each.items); });
}

std::vector<Feature> FilterSets::Frequent(double least_weight) const {
  std::vector<Feature> kept;
  Set covered;
  for (const Candidate& candidate : candidates_) {
    double weight = 0;
    for (const std::size_t i : candidate.subsumed) weight += covered[i] ? 0 : logged_[i].weight;
    if (weight == 0 || weight < least_weight) continue;
    kept.push_back({candidate.terms, weight});
    for (const std::size_t i : candidate.subsumed) covered.set(i);
  }
  return Tally(kept);
}

}  // namespace mirrorlake::layout

#pragma once

#include <bitset>

#include "layout/workload.h"

/// Step 1 of 4, workload analysis: the sets of filters that recur, after Sun et al., "Fine-grained Partitioning for
/// Aggressive Data Skipping" (SIGMOD 2014).
namespace mirrorlake::layout {

struct Feature {
  Conjunction terms;
  double weight = 0;  ///< Of the queries that it subsumes, and no stricter feature does.
};

std::vector<Conjunction> TermsOf(std::span<const Feature> features);
/// The distinct ones, each with the sum of its weights, the heaviest first.
std::vector<Feature> Tally(std::span<const Feature> features);

/// The closed frequent itemsets of some conjunctions, where a term counts for each conjunction that it subsumes.
class FilterSets {
 public:
  /// Their number can be exponential, so the search stops here.
  static constexpr std::size_t kMostCandidates = 8192;

  /// The sample tells which are the stricter.
  FilterSets(std::span<const Feature> logged, std::span<const Scale> scales, std::span<const Cell* const> sample);

  /// From the strictest on, those that subsume at least this weight which none before them does. Heaviest first.
  std::vector<Feature> Frequent(double least_weight) const;

 private:
  static constexpr std::size_t kMostItems = 2048;
  /// Of terms, or of logged conjunctions.
  using Set = std::bitset<kMostItems>;

  struct Candidate {
    Conjunction terms;
    std::vector<std::uint16_t> subsumed;
    std::size_t items = 0;
    std::size_t rows = 0;
  };

  static std::vector<Set> ClosedSets(const std::vector<Set>& transactions);

  std::vector<Feature> logged_;
  std::vector<Candidate> candidates_;
};

}  // namespace mirrorlake::layout

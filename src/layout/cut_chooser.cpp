#include "layout/cut_chooser.h"

#include <cmath>
#include <ranges>
#include <unordered_set>

#include "base/vectorized.h"

namespace mirrorlake::layout {
namespace {

constexpr std::size_t kMostCuts = 2048;
constexpr std::size_t kQuantileCuts = 15;
/// A node is judged by a sixteenth of its rows, within these limits.
constexpr std::size_t kSampleDivisor = 16;
constexpr std::size_t kLeastSample = 4096;
constexpr std::size_t kMostSample = 16'384;

std::vector<Conjunction> ListCuts(const Training& training, std::size_t& skipping_cuts) {
  std::vector<Conjunction> cuts;
  std::unordered_set<Conjunction, Hash> known;
  const auto add = [&](const Conjunction& cut, std::size_t limit) {
    if (cuts.size() < limit && known.insert(cut).second) cuts.push_back(cut);
  };
  std::vector<Feature> terms;
  for (const Query& query : training.queries) {
    for (const Conjunction& branch : query.filter) {
      for (const Term& term : branch) terms.push_back({{term}, query.weight});
    }
  }
  terms = Tally(terms);
  for (const Feature& feature : training.features) add(feature.terms, kMostCuts / 4);
  for (const Feature& term : terms) add(term.terms, kMostCuts * 3 / 4);
  skipping_cuts = cuts.size();

  const std::vector<const Cell*> sample = SampleOf(training.rows, training.groups, kMostSample);
  for (std::size_t subject = 0; subject < training.scales.size(); ++subject) {
    for (const Cell start : QuantilesOf(sample, subject, kQuantileCuts))
      add({{subject, CellsBetween(0, start)}}, kMostCuts);
  }
  for (const Feature& term : terms) {
    const auto& [subject, cells] = term.terms.front();
    const std::vector<Cell> edges = EdgesOf(CellSet(cells).reset(kUnknownCell));
    for (std::size_t i = 0; edges.size() == 2 && i < 2; ++i) add({{subject, CellsBetween(0, edges[i])}}, kMostCuts);
  }
  return cuts;
}

/// Sets bit `i` of `yes` if a row of `own` is in the bitmap of `cuts[i]`, and of `no` if one is not.
VECTORIZED void FindSides(std::span<const Word> own, const Word* bitmaps, std::span<const std::uint32_t> cuts,
                          Word* yes, Word* no) {
  constexpr std::size_t kStep = 8;
  std::vector<std::uint32_t> used;
  for (std::uint32_t i = 0; i < own.size(); ++i) {
    if (own[i] != 0) used.push_back(i);
  }
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    const Word* cut = bitmaps + (cuts[i] * own.size());
    Word inside = 0;
    Word outside = 0;
    for (std::size_t first = 0; first < used.size() && (inside == 0 || outside == 0); first += kStep) {
      for (std::size_t at = first; at < std::min(first + kStep, used.size()); ++at) {
        inside |= own[used[at]] & cut[used[at]];
        outside |= own[used[at]] & ~cut[used[at]];
      }
    }
    yes[i / kWordBits] |= Word{inside != 0} << (i % kWordBits);
    no[i / kWordBits] |= Word{outside != 0} << (i % kWordBits);
  }
}

double Entropy(double share) { return -((share * std::log2(share)) + ((1 - share) * std::log2(1 - share))); }

}  // namespace

CutChooser::CutChooser(const Training& training)
    : training_(training), cuts_(ListCuts(training, skipping_cuts_)), bitmaps_(training.scales, cuts_) {
  for (const Query& query : training.queries) {
    std::vector<Branch> branches;
    for (const Conjunction& terms : query.filter) branches.push_back(BranchOf(terms));
    readers_.push_back({branches, query.weight});
    if (branches.size() == 1) continue;
    // Where no one cut rules out all branches, ruling out one is a step that deserves some credit.
    for (const Branch& branch : branches)
      readers_.push_back({{branch}, query.weight / static_cast<double>(2 * branches.size())});
  }
}

CutChooser::Branch CutChooser::BranchOf(const Conjunction& terms) const {
  Branch strictest;
  for (std::uint32_t cut = 0; cut < skipping_cuts_; ++cut) {
    const auto is_stricter = [&](std::uint32_t other) { return Subsumes(cuts_[cut], cuts_[other]); };
    if (!Subsumes(cuts_[cut], terms) || std::ranges::any_of(strictest, is_stricter)) continue;
    std::erase_if(strictest, [&](std::uint32_t other) { return Subsumes(cuts_[other], cuts_[cut]); });
    strictest.push_back(cut);
  }
  return strictest;
}

std::span<const Word> CutChooser::Bitmap(std::size_t cut) const {
  return std::span(bits_).subspan(cut * bitmaps_.words(), bitmaps_.words());
}

const CutChooser::Sides& CutChooser::SidesWith(std::uint32_t cut) {
  Sides& sides = sides_[cut];
  if (!sides.yes.empty()) return sides;
  sides.yes.resize(WordsFor(candidates_.size()));
  sides.no.resize(sides.yes.size());
  FindSides(Bitmap(cut), bits_.data(), candidates_, sides.yes.data(), sides.no.data());
  return sides;
}

std::vector<double> CutChooser::Gains(std::size_t rows) {
  const std::size_t words = WordsFor(candidates_.size());
  std::vector<double> gains(words * kWordBits);
  std::vector<Word> skipping(words);
  std::vector<Word> reading(words);
  const auto is_live = [&](const Branch& branch) {
    return std::ranges::all_of(branch, [&](std::uint32_t cut) { return counts_[cut] > 0; });
  };
  for (const Reader& reader : readers_) {
    if (std::ranges::none_of(reader.branches, is_live)) continue;
    for (const auto side : {&Sides::yes, &Sides::no}) {
      std::ranges::fill(skipping, ~Word{0});
      for (const Branch& branch : reader.branches | std::views::filter(is_live)) {
        std::ranges::fill(reading, ~Word{0});
        for (const std::uint32_t cut : branch)
          std::ranges::transform(reading, SidesWith(cut).*side, reading.begin(), std::bit_and());
        std::ranges::transform(skipping, reading, skipping.begin(), [](Word all, Word some) { return all & ~some; });
      }
      ForEachBit(skipping, [&](std::size_t i) {
        const std::size_t yes_rows = i < candidates_.size() ? counts_[candidates_[i]] : 0;
        gains[i] += reader.weight * static_cast<double>(side == &Sides::yes ? yes_rows : rows - yes_rows);
      });
    }
  }
  return gains;
}

bool CutChooser::FillsBlocks(std::span<const Cell* const> sample, std::uint32_t cut, double factor) const {
  std::array<PartitionTally, 2> sides;
  const std::span<const Word> bitmap = Bitmap(cut);
  for (std::size_t row = 0; row < sample.size(); ++row)
    sides[(bitmap[row / kWordBits] >> (row % kWordBits)) & 1U].Add(sample[row][training_.scales.size()]);
  return std::min(sides[0].RowsTogether(factor), sides[1].RowsTogether(factor)) >= training_.LeastRows();
}

std::optional<std::uint32_t> CutChooser::Choose(std::span<const Group> groups) {
  const std::size_t rows = CountOf(groups);
  if (groups.size() < 2 || static_cast<double>(rows) < 2 * training_.LeastRows()) return std::nullopt;
  const std::vector<const Cell*> sample =
      SampleOf(training_.rows, groups, std::clamp(rows / kSampleDivisor, kLeastSample, kMostSample));
  const double factor = static_cast<double>(rows) / static_cast<double>(sample.size());
  // The best of many small sides is likely to be one that the sample overstates.
  const double least = training_.LeastRows() / factor;
  const double safely_least = std::max(least + (2 * std::sqrt(least * (1 - (1 / factor)))), 1.0);

  bitmaps_.Load(sample);
  bits_.resize(cuts_.size() * bitmaps_.words());
  counts_.clear();
  candidates_.clear();
  sides_.assign(skipping_cuts_, {});
  for (std::uint32_t cut = 0; cut < cuts_.size(); ++cut) {
    bitmaps_.Fill(cut, &bits_[cut * bitmaps_.words()]);
    const std::size_t count = counts_.emplace_back(CountBits(Bitmap(cut)));
    if (static_cast<double>(std::min(count, sample.size() - count)) >= safely_least) candidates_.push_back(cut);
  }
  if (candidates_.empty()) return std::nullopt;

  // Dividing by the entropy favours cuts that peel off the few rows which many queries want.
  const std::vector<double> gains = Gains(sample.size());
  std::vector<std::tuple<double, double, std::uint32_t>> ranked;
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    const double entropy = Entropy(static_cast<double>(counts_[candidates_[i]]) / static_cast<double>(sample.size()));
    ranked.emplace_back(gains[i] / std::sqrt(entropy), entropy, candidates_[i]);
  }
  std::ranges::sort(ranked, std::greater());
  for (const auto& [score, entropy, cut] : ranked) {
    if (FillsBlocks(sample, cut, factor)) return cut;
  }
  return std::nullopt;
}

}  // namespace mirrorlake::layout

#include "layout/augmentation.h"

#include "base/vectorized.h"

namespace mirrorlake::layout {
namespace {

VECTORIZED void Accumulate(Word* bitmaps, std::size_t count, std::size_t words) {
  for (Word* next = bitmaps + words; next != bitmaps + (count * words); next += words) {
    const Word* __restrict below = next - words;
    for (std::size_t i = 0; i < words; ++i) next[i] |= below[i];
  }
}

/// Clears the bits that are not in the XOR of the bitmaps at `edges`.
VECTORIZED void KeepBetween(const Word* bitmaps, std::size_t words, std::span<const std::uint32_t> edges, Word* kept) {
  constexpr std::size_t kStep = 64;
  for (std::size_t first = 0; first < words; first += kStep) {
    const std::size_t count = std::min(kStep, words - first);
    std::array<Word, kStep> inside{};
    for (const std::uint32_t edge : edges) {
      for (std::size_t i = 0; i < count; ++i) inside[i] ^= bitmaps[(edge * words) + first + i];
    }
    for (std::size_t i = 0; i < count; ++i) kept[first + i] &= inside[i];
  }
}

}  // namespace

VECTORIZED std::size_t CountBits(std::span<const Word> words) {
  std::size_t count = 0;
  for (const Word word : words) count += static_cast<std::size_t>(std::popcount(word));
  return count;
}

std::vector<std::size_t> OffsetsOf(std::span<const Scale> scales) {
  std::vector<std::size_t> offsets = {0};
  for (const Scale& scale : scales) offsets.push_back(offsets.back() + scale.cells());
  return offsets;
}

RowVectors::RowVectors(std::span<const Scale> scales, std::span<const Conjunction> features)
    : offsets_(OffsetsOf(scales)) {
  FeatureVector all{};
  for (std::size_t i = 0; i < features.size(); ++i) all.at(i / kWordBits) |= Word{1} << (i % kWordBits);
  by_cell_.assign(offsets_.back(), all);
  for (std::size_t i = 0; i < features.size(); ++i) {
    for (const Term& term : features[i]) {
      for (std::size_t cell = 0; cell < scales[term.subject].cells(); ++cell) {
        if (!term.cells[cell]) by_cell_[offsets_[term.subject] + cell][i / kWordBits] &= ~(Word{1} << (i % kWordBits));
      }
    }
  }
}

FeatureVector RowVectors::Of(const Cell* row) const {
  FeatureVector vector = by_cell_[row[0]];
  for (std::size_t subject = 1; subject + 1 < offsets_.size(); ++subject) {
    for (std::size_t i = 0; i < vector.size(); ++i) vector[i] &= by_cell_[offsets_[subject] + row[subject]][i];
  }
  return vector;
}

FeatureBitmaps::FeatureBitmaps(std::span<const Scale> scales, std::span<const Conjunction> features)
    : offsets_(OffsetsOf(scales)) {
  for (const Conjunction& feature : features) {
    auto& terms = edges_.emplace_back();
    for (const Term& term : feature) {
      std::vector<std::uint32_t>& ends = terms.emplace_back();
      for (const Cell edge : EdgesOf(term.cells)) {
        if (edge > 0) ends.push_back(static_cast<std::uint32_t>(offsets_[term.subject] + edge - 1));
      }
    }
  }
}

void FeatureBitmaps::Load(std::span<const Cell* const> rows) {
  const std::size_t subjects = offsets_.size() - 1;
  rows_ = rows.size();
  words_ = WordsFor(rows_);
  up_to_.assign(offsets_.back() * words_, 0);
  for (std::size_t row = 0; row < rows_; ++row) {
    Word* const column = &up_to_[row / kWordBits];
    const Word bit = Word{1} << (row % kWordBits);
    for (std::size_t i = 0; i < subjects; ++i) column[(offsets_[i] + rows[row][i]) * words_] |= bit;
  }
  for (std::size_t i = 0; i < subjects; ++i)
    Accumulate(up_to_.data() + (offsets_[i] * words_), offsets_[i + 1] - offsets_[i], words_);
}

bool FeatureBitmaps::HasCell(std::size_t subject, std::size_t cell) const {
  const Word* own = up_to_.data() + ((offsets_[subject] + cell) * words_);
  return cell == 0 ? CountBits({own, words_}) > 0 : !std::equal(own, own + words_, own - words_);
}

void FeatureBitmaps::Fill(std::size_t feature, Word* bitmap) const {
  std::fill_n(bitmap, words_, ~Word{0});
  if (rows_ % kWordBits != 0) bitmap[words_ - 1] = (Word{1} << (rows_ % kWordBits)) - 1;
  for (const std::vector<std::uint32_t>& edges : edges_[feature]) KeepBetween(up_to_.data(), words_, edges, bitmap);
}

}  // namespace mirrorlake::layout

#pragma once

#include <array>
#include <bit>

#include "layout/filter.h"

/// Step 2 of 4, augmentation: which features hold for which rows. A row's bits follow from its cells, so rows travel as
/// cells, and their bits are made where they are used: as a vector for one row, or as a bitmap for one feature.
namespace mirrorlake::layout {

using Word = std::uint64_t;
inline constexpr std::size_t kWordBits = 64;
constexpr std::size_t WordsFor(std::size_t bits) { return (bits + kWordBits - 1) / kWordBits; }

/// Calls `visit` with the position of each set bit.
void ForEachBit(std::span<const Word> words, const auto& visit) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (Word word = words[i]; word != 0; word &= word - 1)
      visit((i * kWordBits) + static_cast<std::size_t>(std::countr_zero(word)));
  }
}

std::size_t CountBits(std::span<const Word> words);

/// For each subject, where its cells start among those of all subjects, and last their number.
std::vector<std::size_t> OffsetsOf(std::span<const Scale> scales);

inline constexpr std::size_t kVectorBits = 256;
using FeatureVector = std::array<Word, kVectorBits / kWordBits>;

/// For up to `kVectorBits` features.
class RowVectors {
 public:
  RowVectors(std::span<const Scale> scales, std::span<const Conjunction> features);
  FeatureVector Of(const Cell* row) const;

 private:
  std::vector<std::size_t> offsets_;
  std::vector<FeatureVector> by_cell_;  ///< The features that the cell does not rule out.
};

/// For any number of features, over one batch of rows at a time.
class FeatureBitmaps {
 public:
  FeatureBitmaps(std::span<const Scale> scales, std::span<const Conjunction> features);

  void Load(std::span<const Cell* const> rows);
  std::size_t words() const { return words_; }
  bool HasCell(std::size_t subject, std::size_t cell) const;
  /// Sets the bit of each loaded row for which the feature holds, in `words()` words.
  void Fill(std::size_t feature, Word* bitmap) const;

 private:
  std::vector<std::size_t> offsets_;
  /// For each term of each feature, the cells at the ends of its runs.
  std::vector<std::vector<std::vector<std::uint32_t>>> edges_;
  std::size_t rows_ = 0;
  std::size_t words_ = 0;
  /// For each cell, a bitmap of the rows that are in it or in one below, so that a run of cells is the XOR of two.
  std::vector<Word> up_to_;
};

}  // namespace mirrorlake::layout

#include <numeric>

#include "layout/partitioning.h"
#include "layout/reduction.h"
#include "layout_support.h"

namespace mirrorlake::layout {
namespace {

using Sizes = std::vector<std::size_t>;
using Block = std::vector<const Cell*>;

constexpr std::size_t kSubjects = 3;

std::vector<Conjunction> RandomFeatures(Dice& dice, std::size_t count) {
  std::vector<Conjunction> features(count);
  for (Conjunction& feature : features) feature = RandomConjunction(dice, kSubjects);
  return features;
}

bool HasBit(std::span<const Word> words, std::size_t bit) {
  return ((words[bit / kWordBits] >> (bit % kWordBits)) & 1U) != 0;
}

TEST(RowVectors, HaveTheBitsOfTheFeaturesThatHold) {
  Dice dice(1);
  const Rows rows = RandomRows(dice, 300, kSubjects, kUnknownCell);
  for (const std::size_t count : Sizes{0, 1, 65, kVectorBits}) {
    const std::vector<Conjunction> features = RandomFeatures(dice, count);
    const RowVectors vectors(ScalesFor(kSubjects), features);
    for (const Cell* row : AllOf(rows)) {
      const FeatureVector vector = vectors.Of(row);
      for (std::size_t i = 0; i < kVectorBits; ++i) ASSERT_EQ(HasBit(vector, i), i < count && Holds(features[i], row));
    }
  }
}

TEST(FeatureBitmaps, HaveTheBitsOfTheRowsThatPass) {
  Dice dice(2);
  const std::vector<Conjunction> features = RandomFeatures(dice, 60);
  FeatureBitmaps bitmaps(ScalesFor(kSubjects), features);
  for (const std::size_t count : Sizes{4200, 0, 1, 63, 64, 65}) {
    const Rows rows = RandomRows(dice, count, kSubjects, kUnknownCell);
    bitmaps.Load(AllOf(rows));
    std::vector<Word> bitmap(bitmaps.words());
    for (std::size_t i = 0; i < features.size(); ++i) {
      bitmaps.Fill(i, bitmap.data());
      for (std::size_t row = 0; row < WordsFor(count) * kWordBits; ++row)
        ASSERT_EQ(HasBit(bitmap, row), row < count && Holds(features[i], rows[row])) << count << " rows";
    }
  }
}

TEST(FeatureBitmaps, TellWhichCellsHaveRows) {
  const Rows rows{.width = 2, .cells = {kUnknownCell, CellOf(kValues - 1), CellOf(4), kNullCell}};
  FeatureBitmaps bitmaps(ScalesFor(2), {});
  bitmaps.Load(AllOf(rows));
  for (std::size_t subject = 0; subject < 2; ++subject) {
    for (Cell cell = 0; cell < CellOf(kValues); ++cell)
      EXPECT_EQ(bitmaps.HasCell(subject, cell), cell == rows[0][subject] || cell == rows[1][subject]) << cell;
  }
}

TEST(Reduce, CountsEqualRowsAtTheFirstOfThem) {
  Dice dice(3);
  for (const std::size_t count : Sizes{0, 1, 100'000}) {
    const Rows rows = RandomRows(dice, count, kSubjects);
    std::map<std::vector<Cell>, std::size_t> places;
    std::vector<Group> expected;
    for (std::uint32_t row = 0; row < count; ++row) {
      const auto [place, is_new] = places.try_emplace({rows[row], rows[row] + rows.width}, expected.size());
      if (is_new) expected.push_back({row, 0});
      ++expected[place->second].count;
    }
    const auto as_pair = [](const Group& group) { return std::pair(group.row, group.count); };
    EXPECT_TRUE(std::ranges::equal(Reduce(rows, {.threads = 3}), expected, {}, as_pair, as_pair)) << count;
  }
}

TEST(SampleOf, TakesFromEachGroupByItsCount) {
  const Rows rows{.cells = {5, 6, 7}};
  const std::vector<Group> groups = {{0, 30}, {2, 10}};
  EXPECT_EQ(SampleOf(rows, groups, 4), (Block{rows[0], rows[0], rows[0], rows[2]}));
  EXPECT_EQ(SampleOf(rows, groups, 1000).size(), 40);
}

TEST(CutIntoBlocks, JoinsShortRunsAndCutsLongOnesEvenly) {
  EXPECT_EQ(CutIntoBlocks(Sizes{80, 130}, 100), (Sizes{80, 130}));
  EXPECT_EQ(CutIntoBlocks(Sizes{20, 20, 70, 5}, 100), (Sizes{110, 5}));
  EXPECT_EQ(CutIntoBlocks(Sizes{271}, 100), (Sizes{90, 90, 91}));
  EXPECT_EQ(CutIntoBlocks(Sizes{}, 100), Sizes{});
}

TEST(CutIntoBlocks, KeepsEveryRowInBlocksOfAboutTheSize) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    Dice dice(seed);
    const std::size_t size = 16 + dice.Below(50);
    Sizes runs(1 + dice.Below(20));
    for (std::size_t& run : runs) run = 1 + dice.Below(dice.Pick(Sizes{5, 60, 500}));
    const Sizes blocks = CutIntoBlocks(runs, size);
    ASSERT_EQ(std::reduce(blocks.begin(), blocks.end()), std::reduce(runs.begin(), runs.end())) << "seed " << seed;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      ASSERT_GE(blocks[i], i + 1 < blocks.size() ? size / 2 : 1) << "seed " << seed;
      ASSERT_LE(blocks[i], size * 3 / 2) << "seed " << seed;
    }
  }
}

TEST(Router, SendsARowToTheFirstClusterOfItsLeafThatHasItsBits) {
  const std::vector<Conjunction> features = {{Is(1, 1)}, {Is(1, 2)}};
  const Routes routes{.cuts = {{Within(0, 0, 10)}},
                      .nodes = {{.cut = 0, .yes = ~0, .no = ~1}},
                      .clusters = {{FeatureVector{0b00}, FeatureVector{0b11}}, {FeatureVector{0b01}}}};
  const Router router(routes, ScalesFor(2), features);
  const auto place_of = [&](int x, int y) { return router.PlaceOf(std::array{CellOf(x), CellOf(y)}.data()); };
  EXPECT_EQ(place_of(0, 0), 0);
  EXPECT_EQ(place_of(0, 2), 1);
  EXPECT_EQ(place_of(10, 1), 3);
  EXPECT_EQ(place_of(10, 2), 4);
}

/// Queries on three independent columns, so that no sort order serves them all.
class Partitioning : public testing::TestWithParam<Method> {
 protected:
  static constexpr std::size_t kRows = 8000;
  static constexpr std::size_t kBlockRows = 200;

  Partitioning() {
    for (int i = 0; i < 4; ++i) {
      features.push_back({{Within(0, 8 * i, 8 * (i + 1))}, 1});
      features.push_back({{Is(1, i)}, 1});
      features.push_back({{Within(1, 16, kValues), Within(2, 4 * i, 4 * (i + 1))}, 1});
    }
    for (const Feature& feature : features) queries.push_back({{feature.terms}, feature.weight});
  }

  /// The rows of each place that has any.
  std::vector<Block> Places(std::size_t block_rows, std::size_t threads = 1) const {
    const Workers workers{threads};
    const Training training{scales, queries, features, rows, Reduce(rows, workers), static_cast<double>(block_rows),
                            workers};
    const Routes routes = GetParam() == Method::kWarp ? ClusterBottomUp(training, 0) : GrowFeatureTree(training);
    const Router router(routes, scales, TermsOf(features));
    std::vector<Block> places;
    for (const Cell* row : AllOf(rows)) {
      const std::size_t place = router.PlaceOf(row);
      places.resize(std::max(places.size(), place + 1));
      places[place].push_back(row);
    }
    std::erase(places, Block());
    return places;
  }

  /// The mean share of the rows that lie in a block with a row that a query wants.
  double ShareRead(const std::vector<Block>& places) const {
    Block ordered;
    Sizes runs;
    for (const Block& place : places) {
      ordered.insert(ordered.end(), place.begin(), place.end());
      runs.push_back(place.size());
    }
    std::size_t read = 0;
    for (std::size_t first = 0; const std::size_t size : CutIntoBlocks(runs, kBlockRows)) {
      const auto block = std::span(ordered).subspan(std::exchange(first, first + size), size);
      for (const Feature& feature : features)
        read += std::ranges::any_of(block, [&](const Cell* row) { return Holds(feature.terms, row); }) ? size : 0;
    }
    return static_cast<double>(read) / static_cast<double>(kRows * features.size());
  }

  Dice dice{4};
  Rows rows = RandomRows(dice, kRows, kSubjects);
  std::vector<Scale> scales = ScalesFor(kSubjects);
  std::vector<Feature> features;
  std::vector<Query> queries;
};

TEST_P(Partitioning, BeatsLoadOrderAndEachSortOrder) {
  const double share = ShareRead(Places(kBlockRows));
  EXPECT_GT(ShareRead({AllOf(rows)}), 0.95);
  EXPECT_LT(share, 0.25);  // The queries want 0.115 of the rows.
  for (std::size_t subject = 0; subject < kSubjects; ++subject) {
    Block sorted = AllOf(rows);
    std::ranges::stable_sort(sorted, {}, [&](const Cell* row) { return row[subject]; });
    EXPECT_LT(share, 0.7 * ShareRead({sorted})) << "subject " << subject;
  }
}

TEST_P(Partitioning, MakesPlacesThatFillBlocks) {
  const std::vector<Block> places = Places(kBlockRows);
  EXPECT_GT(places.size(), 15);
  // Merging leaves a remainder in each of its two slices.
  const auto short_ones =
      std::ranges::count_if(places, [](const Block& place) { return place.size() < kBlockRows / 2; });
  EXPECT_LE(short_ones, GetParam() == Method::kWarp ? 2 : 0);
  EXPECT_EQ(Places(2 * kRows).size(), 1);
}

TEST_P(Partitioning, IsTheSameOnAnyNumberOfThreads) { EXPECT_EQ(Places(20, 1), Places(20, 3)); }

INSTANTIATE_TEST_SUITE_P(Methods, Partitioning, testing::Values(Method::kFeatureTree, Method::kWarp),
                         [](const auto& each) { return each.param == Method::kWarp ? "Warp" : "Tree"; });

}  // namespace
}  // namespace mirrorlake::layout

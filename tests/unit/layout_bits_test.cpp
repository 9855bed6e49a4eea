#include "layout/cbor.h"
#include "layout_support.h"

namespace mirrorlake::layout {
namespace {

constexpr std::size_t kBitSubjects = 3;

Meaning SomeMeaning() { return {DigestOf(9), {DigestOf(0), DigestOf(1), DigestOf(2)}}; }

FileBits BitsFor(const Learned& layout, const std::vector<Rows>& blocks) {
  FileBits file{.data_file = "a.parquet", .meaning = SomeMeaning()};
  BlockSummarizer summarizer(layout);
  for (const Rows& block : blocks) file.Add(summarizer.Summarize(AllOf(block)), block.size());
  return file;
}

BlockMask BlocksWithAMatch(const Filter& filter, const std::vector<Rows>& blocks) {
  BlockMask matching = 0;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    for (const Cell* row : AllOf(blocks[i])) {
      for (const Conjunction& branch : filter) matching |= Holds(branch, row) ? BlockMask{1} << i : 0;
    }
  }
  return matching;
}

/// Its branches are often features, made tighter or looser.
Filter RandomFilter(Dice& dice, const Learned& layout) {
  Filter filter(1 + dice.Below(2));
  for (Conjunction& branch : filter) {
    branch = dice.Below(4) == 0 ? RandomConjunction(dice, kBitSubjects) : dice.Pick(layout.features).terms;
    if (dice.Below(2) == 0) Restrict(branch, RandomTerm(dice, dice.Below(kBitSubjects)));
    if (dice.Below(4) == 0 && !branch.empty()) branch[0].cells |= RandomTerm(dice, 0).cells;
    if (dice.Below(4) == 0 && !branch.empty()) branch.pop_back();
  }
  return filter;
}

TEST(Probe, SkipsNoBlockWithAMatchAndAllThatLackAFeature) {
  const Meaning meaning = SomeMeaning();
  int skipped = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    Learned layout{.scales = ScalesFor(kBitSubjects), .features = std::vector<Feature>(8)};
    for (Feature& feature : layout.features) feature.terms = RandomConjunction(dice, kBitSubjects);
    std::vector<Rows> blocks(dice.Pick(std::array<std::size_t, 3>{1, 20, kBlocksPerFile}));
    for (Rows& block : blocks) block = RandomRows(dice, 1 + dice.Below(12), kBitSubjects, kUnknownCell);
    const FileBits file = BitsFor(layout, blocks);
    ASSERT_EQ(file.masks.size(), MaskCount(layout));
    for (const Feature& feature : layout.features) {
      const Filter filter = {feature.terms};
      ASSERT_EQ(Probe(layout, meaning, filter).Survivors(file), BlocksWithAMatch(filter, blocks)) << "seed " << seed;
    }
    for (int i = 0; i < 20; ++i) {
      const Filter filter = RandomFilter(dice, layout);
      const BlockMask survivors = Probe(layout, meaning, filter).Survivors(file);
      ASSERT_EQ(BlocksWithAMatch(filter, blocks) & ~survivors, 0) << "seed " << seed;
      skipped += std::popcount(file.AllBlocks() & ~survivors);
    }
  }
  EXPECT_GT(skipped, 20'000);
}

/// Only the feature tells the first block from the second. In the last, a subject raised an error.
class FourBlocks : public testing::Test {
 protected:
  Conjunction both = {Is(0, 1), Is(1, 1)};
  Learned layout{.scales = ScalesFor(kBitSubjects), .features = {{both, 1}}, .queries = {{{both}, 3}, {Filter(1), 1}}};
  FileBits file = BitsFor(layout, {{3, {CellOf(1), CellOf(1), kNullCell}},
                                   {3, {CellOf(1), CellOf(2), kNullCell, CellOf(2), CellOf(1), kNullCell}},
                                   {3, {CellOf(2), CellOf(1), kNullCell}},
                                   {3, {kUnknownCell, CellOf(1), kNullCell}}});
  Meaning meaning = SomeMeaning();
};

TEST_F(FourBlocks, SkipByAFeatureThatSubsumesTheFilter) {
  Conjunction tighter = both;
  Restrict(tighter, {2, CellsBetween(kNullCell, kFirstValueCell)});
  EXPECT_EQ(Probe(layout, meaning, {tighter}).Survivors(file), 0b1001);
  EXPECT_EQ(Probe(layout, meaning, {{Within(0, 0, 2), Is(1, 1)}}).Survivors(file), 0b1011);
}

TEST_F(FourBlocks, IgnoreTheBitsOfASubjectThatMeansSomethingElse) {
  meaning.subjects[2] = DigestOf(7);
  EXPECT_EQ(Probe(layout, meaning, {both}).Survivors(file), 0b1001);
  meaning.subjects[1] = DigestOf(7);
  EXPECT_EQ(Probe(layout, meaning, {both}).Survivors(file), 0b1011);
  meaning.subjects[0] = DigestOf(7);
  EXPECT_EQ(Probe(layout, meaning, {both}).Survivors(file), 0b1111);
}

TEST_F(FourBlocks, CountRowsWithoutBitsAsScanned) {
  const std::array files = {std::make_shared<const FileBits>(file)};
  EXPECT_DOUBLE_EQ(ShareScanned(layout, meaning, files, 5).value(), ((3 * 2) + 5) / 20.0);
  EXPECT_DOUBLE_EQ(ShareScanned(layout, meaning, files, 10).value(), ((3 * 7) + 10) / 40.0);
  EXPECT_FALSE(ShareScanned(layout, meaning, {}, 0));
}

template <class Format>
void ExpectDamageIsRefused(const std::string& bytes) {
  const auto refuses = [](const std::string& damaged) {
    return Fails(ErrorKind::kCorrupt, "", [&] { Format::Decode(damaged); });
  };
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::string flipped = bytes;
    flipped[i] = static_cast<char>(flipped[i] ^ (1 << (i % 8)));
    ASSERT_TRUE(refuses(flipped)) << "byte " << i;
    ASSERT_TRUE(refuses(bytes.substr(0, i))) << i << " bytes";
  }
  EXPECT_TRUE(refuses(bytes + '0'));
  const nlohmann::json contents = Unseal(bytes, 1, [](const nlohmann::json& in) { return in; });
  EXPECT_TRUE(refuses(Seal(contents, 2)));
  EXPECT_TRUE(refuses(Seal(nlohmann::json::object(), 1)));
}

TEST_F(FourBlocks, ComeBackFromTheirFileUnlessItIsDamaged) {
  const FileBits read = FileBits::Decode(file.Encode());
  EXPECT_EQ(read.data_file, "a.parquet");
  EXPECT_EQ(read.meaning.layout, meaning.layout);
  EXPECT_EQ(read.meaning.subjects, meaning.subjects);
  EXPECT_EQ(read.block_rows, (std::vector<std::uint32_t>{1, 2, 1, 1}));
  EXPECT_EQ(read.masks, file.masks);
  ExpectDamageIsRefused<FileBits>(file.Encode());
  file.masks.clear();
  file.block_rows.resize(kBlocksPerFile + 1);
  EXPECT_TRUE(Fails(ErrorKind::kCorrupt, "damaged", [&] { FileBits::Decode(file.Encode()); }));
}

Learned SomeLayout() {
  const double infinity = std::numeric_limits<double>::infinity();
  const Conjunction both = {Is(0, 1), {1, CellsBetween(kNullCell, kFirstValueCell)}};
  return {.method = Method::kWarp,
          .block_rows = 64,
          .subjects = {"whole", "real", "text"},
          .scales = {Scale({-PowerOfTen(38), Int128{-1}, Int128{0}, Int128{128}, PowerOfTen(38)}),
                     Scale({-infinity, -0.1, 5e-324, 0.5, infinity}),
                     Scale({std::string(), std::string("\0\xFF", 2), std::string("12")})},
          .lead = 2,
          .features = {{both, 2.5}, {{Within(2, 1, 4)}, 0.1}},
          .routes = {.cuts = {{Is(0, 1)}, both},
                     .nodes = {{1, 1, ~2}, {0, ~0, ~1}},
                     .clusters = {{FeatureVector{1}, FeatureVector{3}}, {}, {FeatureVector{2}}}},
          .queries = {{{both, {Is(2, 0)}}, 1.5}, {Filter(1), 1}}};
}

TEST(Learned, ComesBackFromItsFile) {
  const Learned layout = SomeLayout();
  const Learned read = Learned::Decode(layout.Encode());
  EXPECT_EQ(std::tie(read.method, read.block_rows, read.subjects, read.lead),
            std::tie(layout.method, layout.block_rows, layout.subjects, layout.lead));
  EXPECT_TRUE(std::ranges::equal(read.scales, layout.scales, {}, &Scale::bounds, &Scale::bounds));
  const auto feature = [](const Feature& each) { return std::tie(each.terms, each.weight); };
  EXPECT_TRUE(std::ranges::equal(read.features, layout.features, {}, feature, feature));
  const auto query = [](const Query& each) { return std::tie(each.filter, each.weight); };
  EXPECT_TRUE(std::ranges::equal(read.queries, layout.queries, {}, query, query));
  const auto node = [](const Routes::Node& each) { return std::tie(each.cut, each.yes, each.no); };
  EXPECT_TRUE(std::ranges::equal(read.routes.nodes, layout.routes.nodes, {}, node, node));
  EXPECT_EQ(read.routes.cuts, layout.routes.cuts);
  EXPECT_EQ(read.routes.clusters, layout.routes.clusters);
}

TEST(Learned, IsRefusedIfDamaged) { ExpectDamageIsRefused<Learned>(SomeLayout().Encode()); }

TEST(Learned, IsRefusedIfItsPartsDoNotFit) {
  std::vector<Learned> unsound(8, SomeLayout());
  unsound[0].block_rows = 0;
  unsound[1].lead = kBitSubjects;
  unsound[2].subjects.pop_back();
  unsound[3].features[0].terms[1].subject = kBitSubjects;
  unsound[4].routes.nodes[1].yes = 0;  // A cycle.
  unsound[5].routes.nodes[1].no = ~3;
  unsound[6].routes.cuts.pop_back();
  unsound[7].routes.clusters.pop_back();
  for (std::size_t i = 0; i < unsound.size(); ++i)
    EXPECT_TRUE(Fails(ErrorKind::kCorrupt, "", [&] { Learned::Decode(unsound[i].Encode()); })) << i;
}

}  // namespace
}  // namespace mirrorlake::layout

#include <gtest/gtest.h>

#include "sql/hints.h"

namespace mirrorlake::sql {
namespace {

using Names = Hints::Names;

TEST(Hints, ReadsEachKindAndPassesOverOthers) {
  const Hints hints = ParseHints(
      "SELECT /*+ INDEX(t i) Consider_Reflections(a, \"b c\") exclude_reflections('d'), no_reflections(false) */ 1");
  EXPECT_EQ(hints.consider, Names({"a", "b c"}));
  EXPECT_EQ(hints.exclude, Names({"d"}));
  EXPECT_EQ(hints.choose, std::nullopt);
  EXPECT_EQ(hints.no_reflections, false);
}

TEST(Hints, OnlyTheOuterSelectCounts) {
  EXPECT_TRUE(ParseHints("SELECT * FROM (SELECT /*+ no_reflections */ 1)").IsEmpty());
  EXPECT_TRUE(ParseHints("WITH c AS (SELECT /*+ no_reflections */ 1) SELECT * FROM c").IsEmpty());
  EXPECT_TRUE(ParseHints("SELECT '/*+ no_reflections */'").IsEmpty());
  EXPECT_EQ(ParseHints("WITH c AS (SELECT 1) SELECT /*+ no_reflections */ * FROM c").no_reflections, true);
}

}  // namespace
}  // namespace mirrorlake::sql

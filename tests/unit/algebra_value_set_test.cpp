#include <bitset>

#include "algebra/value_set.h"
#include "support.h"

namespace mirrorlake::algebra {
namespace {

/// One bit for each integer from 0 to 9, and the last for NULL. Ends lie from 1 to 9, so these tell all sets apart.
using Bits = std::bitset<11>;
constexpr std::size_t kNullBit = 10;

Bits BitsOf(const std::vector<Interval>& intervals, bool has_null = false) {
  Bits bits;
  bits[kNullBit] = has_null;
  for (const Interval& interval : intervals) {
    for (std::size_t i = 0; i < kNullBit; ++i) {
      const Scalar value = Int128{i};
      if (interval.low <= value && (!interval.high || value < *interval.high)) bits.set(i);
    }
  }
  return bits;
}

Bits BitsOf(const ValueSet& set) { return BitsOf(set.intervals(), set.has_null()); }

std::vector<Interval> RandomIntervals(Dice& dice) {
  const auto end = [&] {
    return dice.Below(6) == 0 ? std::nullopt : std::optional<Scalar>(Int128{dice.Between(1, 9)});
  };
  std::vector<Interval> intervals(dice.Below(5));
  for (Interval& interval : intervals) interval = {.low = end(), .high = end()};
  return intervals;
}

TEST(ValueSet, AgreesWithABitSet) {
  for (unsigned seed = 0; seed < 10'000; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const std::vector<Interval> intervals = RandomIntervals(dice);
    const ValueSet left(intervals, seed % 2 == 0);
    const ValueSet right(RandomIntervals(dice), seed % 3 == 0);
    const Bits a = BitsOf(intervals, seed % 2 == 0);
    const Bits b = BitsOf(right);
    ASSERT_EQ(BitsOf(left), a);
    ASSERT_EQ(BitsOf(left.Intersect(right)), a & b);
    ASSERT_EQ(BitsOf(ValueSet::Union({left, right})), a | b);
    ASSERT_EQ(BitsOf(left.Complement()), (~a).reset(kNullBit));
    ASSERT_EQ(left.Contains(right), (a & b) == b);
    ASSERT_EQ(left == right, a == b);
    for (const Interval& each : right.intervals()) ASSERT_EQ(left.Overlaps(each), (a & BitsOf({each})).any());
  }
}

TEST(ValueSet, HasExactEndsForTextAndFloats) {
  using namespace std::string_literals;
  EXPECT_FALSE(ValueSet::AtMost("a"s).Contains(ValueSet::Only("a\0"s)));
  EXPECT_TRUE(ValueSet::AtMost("a"s).Complement() == ValueSet::AtLeast("a\0"s));
  EXPECT_TRUE(ValueSet::Only(0.0).Contains(ValueSet::Only(-0.0)));
  EXPECT_FALSE(ValueSet::AtMost(1.0).Overlaps({.low = 1.0000000000000002}));
}

}  // namespace
}  // namespace mirrorlake::algebra

#include <gtest/gtest.h>

#include <random>

#include "advisor/sample.h"
#include "advisor/selection.h"

namespace mirrorlake::advisor {
namespace {

using Tasks = decltype(Selection::tasks);

constexpr double kMegabyte = 1e6;
constexpr double kDear = 100 * kBlockOverhead;

/// Each query is one dear task.
Problem ProblemOf(const std::vector<double>& weights) {
  Problem problem{.least_factor = 2};
  for (const double weight : weights) {
    problem.tasks.push_back({problem.queries.size(), kDear});
    problem.queries.push_back({weight, kDear});
  }
  return problem;
}

TEST(Selection, TakesTheMostGainForEachByteWithinTheBudget) {
  const Problem problem = ProblemOf({1, 1, 5});
  const std::vector<Option> options = {
      {10 * kMegabyte, 0, {{0, 0}}}, {30 * kMegabyte, 0, {{1, 0}}}, {60 * kMegabyte, 0, {{2, 0}}}};
  EXPECT_EQ(Select(problem, options, 75 * kMegabyte).tasks, (Tasks{{0, {0}}, {2, {2}}}));
  EXPECT_EQ(Select(problem, options, 45 * kMegabyte).tasks, (Tasks{{0, {0}}, {1, {1}}}));
  EXPECT_TRUE(Select(problem, options, kMegabyte).tasks.empty());
  EXPECT_TRUE(Select(problem, options, 75 * kMegabyte).is_short_of_room);
  EXPECT_FALSE(Select(problem, options, 1000 * kMegabyte).is_short_of_room);
}

TEST(Selection, GivesBackWhatALaterChoiceMakesNeedless) {
  const std::vector<Option> options = {{kMegabyte, 0, {{0, 0}}}, {20 * kMegabyte, 0, {{0, 0}, {1, 0}}}};
  EXPECT_EQ(Select(ProblemOf({1, 1}), options, 100 * kMegabyte).tasks, (Tasks{{1, {0, 1}}}));
}

TEST(Selection, PassesOverAGainThatIsSmallOrUnnoticedOrEatenByRefreshes) {
  Problem problem = ProblemOf({1});
  EXPECT_TRUE(Select(problem, {{kMegabyte, 0, {{0, 0.6 * kDear}}}}, 100 * kMegabyte).tasks.empty());
  EXPECT_TRUE(Select(problem, {{kMegabyte, 2 * kDear, {{0, 0}}}}, 100 * kMegabyte).tasks.empty());
  problem.queries[0].cost = 100 * kDear;
  EXPECT_TRUE(Select(problem, {{kMegabyte, 0, {{0, 0}}}}, 100 * kMegabyte).tasks.empty());
}

TEST(Sample, EstimatesTheGroupsOfATableFromAHundredthOfItsRows) {
  constexpr std::uint64_t kRows = 2'000'000;
  std::mt19937_64 random(kRows);  // NOLINT(bugprone-random-generator-seed): it is to be the same each time.
  for (const std::uint64_t groups : {std::uint64_t{10}, kRows / 100, kRows / 4, kRows}) {
    std::vector<std::uint64_t> hashes;
    for (std::uint64_t row = 0; row < kRows; ++row) {
      if (random() % 100 == 0) hashes.push_back(row % groups);
    }
    EXPECT_NEAR(EstimateDistinct(hashes, 0.01) / static_cast<double>(groups), 1, 0.2) << groups;
  }
}

}  // namespace
}  // namespace mirrorlake::advisor

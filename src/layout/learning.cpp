#include "layout/learning.h"

#include <unordered_set>

#include "layout/partitioning.h"
#include "layout/reduction.h"

namespace mirrorlake::layout {
namespace {

constexpr std::size_t kUsualTreeFeatures = 1024;
constexpr std::size_t kUsualWarpFeatures = 64;
constexpr std::size_t kUsualMostBlocks = 8192;
/// Enough to tell which filters are the stricter.
constexpr std::size_t kMiningRows = 32'768;

/// The tree cuts by features from broad to narrow, each of which subsumes one of these shares of the workload. Those
/// that are rarer still would fit it to the log's accidents, but their bits are worth keeping.
constexpr std::array kCutShares = {0.125, 0.08, 0.04, 0.02, 0.01, 0.005};
constexpr std::array kBitShares = {0.0025, 0.0};

struct Mined {
  std::vector<Feature> features;
  std::size_t for_cutting = 0;  ///< The first so many.
};

Mined MineFeatures(const Learned& learned, std::span<const Cell* const> sample, const Options& options) {
  std::vector<Feature> hulls;
  std::vector<Feature> branches;
  double total = 0;
  for (const Query& query : learned.queries) {
    total += query.weight;
    hulls.push_back({HullOf(query.filter), query.weight});
    for (const Conjunction& branch : query.filter) branches.push_back({branch, query.weight});
  }
  std::vector<FilterSets> sets = {FilterSets(hulls, learned.scales, sample)};
  if (branches.size() > hulls.size()) sets.emplace_back(branches, learned.scales, sample);

  const bool is_warp = options.method == Method::kWarp;
  const std::size_t usual = is_warp ? kUsualWarpFeatures : kUsualTreeFeatures;
  const std::size_t most = options.features > 0 ? options.features : usual;
  Mined mined;
  std::unordered_set<Conjunction, Hash> known;
  const auto add = [&](double share) {
    for (const FilterSets& set : sets) {
      for (Feature& feature : set.Frequent(share * total)) {
        if (mined.features.size() < most && known.insert(feature.terms).second)
          mined.features.push_back(std::move(feature));
      }
    }
  };
  if (is_warp) {
    add(0.5 / static_cast<double>(most));
    if (mined.features.empty()) add(0);
  } else {
    std::ranges::for_each(kCutShares, add);
    mined.for_cutting = mined.features.size();
    std::ranges::for_each(kBitShares, add);
  }
  return mined;
}

/// The heaviest that has many values, so that its order tells the most. Subjects come by weight.
std::size_t LeadOf(std::span<const Scale> scales) {
  static constexpr std::size_t kManyCells = 64;
  const auto lead =
      std::ranges::max_element(scales, {}, [](const Scale& each) { return std::min(each.cells(), kManyCells); });
  return static_cast<std::size_t>(lead - scales.begin());
}

}  // namespace

Learned Learn(std::span<const Logged> log, const algebra::Exprs& subjects, std::vector<Scale> scales,
              const Rows& sample, std::size_t table_rows, const Options& options, const Workers& workers) {
  const std::size_t usual_rows =
      std::clamp(std::bit_ceil(table_rows / kUsualMostBlocks), kUsualBlockRows, kLargestUsualBlockRows);
  Learned learned{.method = options.method,
                  .block_rows = options.block_rows > 0 ? options.block_rows : usual_rows,
                  .scales = std::move(scales)};
  learned.lead = LeadOf(learned.scales);

  std::vector<Group> groups = Reduce(sample, workers);
  const std::vector<const Cell*> few = SampleOf(sample, groups, kMiningRows);
  learned.queries = QueriesOf(log, subjects, learned.scales, few);
  Mined mined = MineFeatures(learned, few, options);
  learned.features = std::move(mined.features);
  if (groups.empty()) return learned;

  const double sampled_share = static_cast<double>(sample.size()) / static_cast<double>(table_rows);
  Training training{learned.scales, learned.queries,   learned.features,
                    sample,         std::move(groups), static_cast<double>(learned.block_rows) * sampled_share,
                    workers};
  if (options.method == Method::kWarp) {
    learned.routes = ClusterBottomUp(training, learned.lead);
  } else {
    training.features = training.features.first(mined.for_cutting);
    learned.routes = GrowFeatureTree(std::move(training));
  }
  return learned;
}

}  // namespace mirrorlake::layout

#include <limits>
#include <utility>

#include "layout/partitioning.h"

namespace mirrorlake::layout {
namespace {

/// Merging takes quadratic time, so it runs within slices of about this many blocks, as the paper's does within months.
constexpr double kBlocksPerSlice = 36;
/// A slice's rarer vectors join the cluster that they cost least, before any merging.
constexpr std::size_t kMostClusters = 1024;
constexpr std::size_t kSampleRows = 65'536;

struct Cluster {
  FeatureVector all{};  ///< The union of its rows' vectors.
  double rows = 0;
  std::size_t partner = 0;
  double cost = -1;  ///< Of merging with that partner, which is the cheapest. Negative if it must be found again.
};

class Merger {
 public:
  Merger(std::span<const Feature> features, double least_rows) : features_(features), least_rows_(least_rows) {}

  std::vector<FeatureVector> Run(const std::map<FeatureVector, double>& vectors) {
    std::vector<Cluster> all;
    all.reserve(vectors.size());
    for (const auto& [vector, rows] : vectors) all.push_back({vector, rows});
    std::ranges::stable_sort(all, std::greater(), &Cluster::rows);
    for (const Cluster& cluster : all) {
      if (cluster.rows >= least_rows_) {
        closed_.push_back(cluster.all);
      } else if (open_.size() < kMostClusters) {
        open_.push_back(cluster);
      } else {
        Absorb(*std::ranges::min_element(open_, {}, [&](const Cluster& each) { return Cost(each, cluster); }), cluster);
      }
    }
    for (std::size_t i = open_.size(); i-- > 0;) CloseIfFull(i);
    while (open_.size() > 1) MergeCheapestPair();
    if (!open_.empty()) closed_.push_back(open_.front().all);
    std::ranges::stable_sort(closed_, {}, [&](const FeatureVector& vector) { return WeightBeyond(vector, {}); });
    return std::move(closed_);
  }

 private:
  double WeightBeyond(FeatureVector vector, const FeatureVector& other) const {
    for (std::size_t i = 0; i < vector.size(); ++i) vector[i] &= ~other[i];
    double weight = 0;
    ForEachBit(vector, [&](std::size_t feature) { weight += features_[feature].weight; });
    return weight;
  }

  /// The rows that the workload could skip before, and no longer can.
  double Cost(const Cluster& left, const Cluster& right) const {
    return (left.rows * WeightBeyond(right.all, left.all)) + (right.rows * WeightBeyond(left.all, right.all));
  }

  static void Absorb(Cluster& cluster, const Cluster& other) {
    for (std::size_t i = 0; i < cluster.all.size(); ++i) cluster.all[i] |= other.all[i];
    cluster.rows += other.rows;
  }

  void FindPartner(std::size_t own) {
    Cluster& cluster = open_[own];
    cluster.cost = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < open_.size(); ++i) {
      const double cost = i == own ? cluster.cost : Cost(cluster, open_[i]);
      if (cost < cluster.cost) std::tie(cluster.cost, cluster.partner) = std::pair(cost, i);
    }
  }

  void MergeCheapestPair() {
    for (std::size_t i = 0; i < open_.size(); ++i) {
      if (open_[i].cost < 0) FindPartner(i);
    }
    const auto cheapest = std::ranges::min_element(open_, {}, &Cluster::cost);
    const auto own = static_cast<std::size_t>(cheapest - open_.begin());
    const auto [kept, gone] = std::pair<std::size_t, std::size_t>(std::minmax(own, cheapest->partner));
    Absorb(open_[kept], open_[gone]);
    open_[kept].cost = -1;
    for (Cluster& each : open_) each.cost = each.partner == kept ? -1 : each.cost;
    Remove(gone);
    CloseIfFull(kept);
  }

  void CloseIfFull(std::size_t cluster) {
    if (open_[cluster].rows < least_rows_) return;
    closed_.push_back(open_[cluster].all);
    Remove(cluster);
  }

  void Remove(std::size_t cluster) {
    open_[cluster] = open_.back();
    open_.pop_back();
    for (Cluster& each : open_) {
      if (each.partner == cluster) each.cost = -1;
      if (each.partner == open_.size()) each.partner = cluster;
    }
  }

  std::span<const Feature> features_;
  double least_rows_;
  std::vector<Cluster> open_;
  std::vector<FeatureVector> closed_;
};

/// Adds a balanced tree whose leaves are the slices from `first` to `last`, and returns its root.
std::int32_t AddSlices(std::uint32_t first, std::uint32_t last, Routes& routes) {
  if (first == last) return ~static_cast<std::int32_t>(first);
  const std::size_t at = routes.nodes.size();
  const std::uint32_t middle = first + ((last - first) / 2);
  routes.nodes.emplace_back();
  const Routes::Node node{middle, AddSlices(first, middle, routes), AddSlices(middle + 1, last, routes)};
  routes.nodes[at] = node;
  return static_cast<std::int32_t>(at);
}

}  // namespace

Routes ClusterBottomUp(const Training& training, std::size_t sliced_subject) {
  const double blocks = static_cast<double>(CountOf(training.groups)) / training.block_rows;
  const std::vector<Cell> starts = QuantilesOf(SampleOf(training.rows, training.groups, kSampleRows), sliced_subject,
                                               static_cast<std::size_t>(blocks / kBlocksPerSlice));
  Routes routes;
  for (const Cell start : starts) routes.cuts.push_back({{sliced_subject, CellsBetween(0, start)}});
  AddSlices(0, static_cast<std::uint32_t>(starts.size()), routes);

  std::vector<std::vector<Group>> slices(starts.size() + 1);
  const Router slicer(routes, training.scales, {});
  for (const Group& group : training.groups) slices[slicer.PlaceOf(training.rows[group.row])].push_back(group);

  const RowVectors vectors(training.scales, TermsOf(training.features));
  routes.clusters.resize(slices.size());
  training.workers.ForEach(slices.size(), [&](std::size_t slice, std::size_t) {
    std::map<FeatureVector, double> counts;
    for (const Group& group : slices[slice]) counts[vectors.Of(training.rows[group.row])] += group.count;
    const std::vector<const Cell*> sample = SampleOf(training.rows, slices[slice], kSampleRows);
    PartitionTally tally;
    for (const Cell* row : sample) tally.Add(row[training.scales.size()]);
    const double partitions = sample.empty() ? 1 : static_cast<double>(sample.size()) / tally.RowsTogether(1);
    routes.clusters[slice] = Merger(training.features, training.LeastRows() * partitions).Run(counts);
  });
  return routes;
}

}  // namespace mirrorlake::layout

#include "advisor/merging.h"

#include <algorithm>
#include <queue>
#include <ranges>

namespace mirrorlake::advisor {
namespace {

/// A group costs more than a row, as it has counts and wider sums.
constexpr double kLeastShrinking = 2;
/// Each try takes a pass over the sample.
constexpr std::size_t kTriesPerNeed = 4;
/// Narrow copies each skip more than a shared one, so that must take less than this share of their room.
constexpr double kMostOfNarrowBytes = 0.8;

double Likeness(const std::set<Digest>& left, const std::set<Digest>& right) {
  const auto shared =
      static_cast<double>(std::ranges::count_if(left, [&](const Digest& each) { return right.contains(each); }));
  return (shared + 1) / (static_cast<double>(left.size() + right.size()) - shared + 1);
}

class Merger {
 public:
  Merger(const Family& family, const Sample& sample) : family_(family), sample_(sample) {}

  std::vector<Design> Run(std::vector<Design> needs) && {
    for (Design& need : needs) {
      Size size = sample_.SizeOf(need);
      if (need.is_grouped && !Shrinks(size)) {
        need.is_grouped = false;
        size = sample_.SizeOf(need);
      }
      Add({std::move(need), size.bytes});
    }
    for (std::size_t tries = kTriesPerNeed * needs.size(); tries > 0 && !pairs_.empty();) {
      const auto [likeness, left, right] = pairs_.top();
      pairs_.pop();
      if (!unmerged_.contains(left) || !unmerged_.contains(right)) continue;
      --tries;
      TryMerge(left, right);
    }
    std::vector<Design> offered;
    for (Cluster& cluster : clusters_) {
      if (cluster.is_offered) offered.push_back(std::move(cluster.design));
    }
    return offered;
  }

 private:
  /// Some needs, and the one design that serves them all.
  struct Cluster {
    Design design;
    double bytes = 0;  ///< Of the design, or of its parts if it is not offered.
    bool is_offered = true;
  };

  static bool Shrinks(const Size& size) {
    return size.rows * kLeastShrinking <= size.input_rows || size.rows * kLeastShrinking <= 1;
  }

  void TryMerge(std::size_t left, std::size_t right) {
    Design both = Merged(clusters_[left].design, clusters_[right].design);
    const Size size = sample_.SizeOf(both);
    if (both.is_grouped && !Shrinks(size)) return;
    const double apart = clusters_[left].bytes + clusters_[right].bytes;
    const bool is_offered = both.is_grouped || size.rows <= kFewRows || size.bytes < kMostOfNarrowBytes * apart;
    unmerged_.erase(left);
    unmerged_.erase(right);
    Add({std::move(both), is_offered ? size.bytes : std::min(size.bytes, apart), is_offered});
  }

  /// A query must make each test that a reflection has, as it cannot be proved to change nothing.
  bool MayMerge(const Design& left, const Design& right) const {
    const auto tests = std::views::filter([&](std::size_t member) { return family_.IsTest(member); });
    return left.is_grouped == right.is_grouped && std::ranges::equal(left.joined | tests, right.joined | tests);
  }

  void Add(Cluster cluster) {
    std::set<Digest> traits = cluster.design.Traits();
    for (const auto& [other, its_traits] : unmerged_) {
      if (MayMerge(cluster.design, clusters_[other].design))
        pairs_.emplace(Likeness(traits, its_traits), other, clusters_.size());
    }
    unmerged_[clusters_.size()] = std::move(traits);
    clusters_.push_back(std::move(cluster));
  }

  const Family& family_;
  const Sample& sample_;
  std::vector<Cluster> clusters_;
  std::map<std::size_t, std::set<Digest>> unmerged_;
  std::priority_queue<std::tuple<double, std::size_t, std::size_t>> pairs_;
};

}  // namespace

std::vector<Design> WithMerges(std::vector<Design> needs, const Family& family, const Sample& sample) {
  return Merger(family, sample).Run(std::move(needs));
}

}  // namespace mirrorlake::advisor

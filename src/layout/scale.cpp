#include "layout/scale.h"

#include <algorithm>
#include <set>

namespace mirrorlake::layout {
namespace {

constexpr std::size_t kMostBounds = kMostCells - kFirstValueCell - 1;
constexpr std::size_t kMostListedValues = 256;
constexpr std::size_t kQuantiles = 128;

}  // namespace

Scale Scale::Choose(const std::map<Scalar, double>& logged, std::vector<Scalar> sample) {
  std::ranges::sort(sample);
  std::set<Scalar> bounds;
  for (auto value = sample.begin(); value != sample.end() && bounds.size() <= kMostListedValues;) {
    bounds.insert(*value);
    value = std::upper_bound(value, sample.end(), *value);
  }
  if (bounds.size() > kMostListedValues) {
    bounds.clear();
    for (std::size_t i = 1; i < kQuantiles; ++i) bounds.insert(sample[i * sample.size() / kQuantiles]);
  }
  std::vector<std::pair<Scalar, double>> wanted(logged.begin(), logged.end());
  std::ranges::stable_sort(wanted, std::greater(), [](const auto& each) { return each.second; });
  for (auto each = wanted.begin(); each != wanted.end() && bounds.size() < kMostBounds; ++each)
    bounds.insert(each->first);
  return Scale({bounds.begin(), bounds.end()});
}

CellSet Scale::CellsOf(const algebra::ValueSet& values) const {
  CellSet found;
  found.set(kUnknownCell).set(kNullCell, values.has_null());
  for (const algebra::Interval& interval : values.intervals()) {
    const auto first = interval.low ? std::ranges::upper_bound(bounds_, *interval.low) : bounds_.begin();
    const auto last = interval.high ? std::ranges::lower_bound(bounds_, *interval.high) : bounds_.end();
    found |= CellsBetween(kFirstValueCell + static_cast<std::size_t>(first - bounds_.begin()),
                          kFirstValueCell + static_cast<std::size_t>(last - bounds_.begin()) + 1);
  }
  return found;
}

algebra::ValueSet Scale::ValuesOf(const CellSet& cells) const {
  std::vector<algebra::Interval> intervals;
  for (std::size_t i = 0; i <= bounds_.size(); ++i) {
    if (!cells[kFirstValueCell + i]) continue;
    intervals.push_back({.low = i > 0 ? std::optional(bounds_[i - 1]) : std::nullopt,
                         .high = i < bounds_.size() ? std::optional(bounds_[i]) : std::nullopt});
  }
  return algebra::ValueSet(std::move(intervals), cells[kNullCell]);
}

CellSet CellsBetween(std::size_t first, std::size_t end) {
  return ((~CellSet() << first) & ~(~CellSet() << end)).set(kUnknownCell);
}

std::vector<Cell> EdgesOf(const CellSet& cells) {
  std::vector<Cell> edges;
  for (std::size_t cell = 0; cell <= kMostCells; ++cell) {
    if ((cell < kMostCells && cells[cell]) != (edges.size() % 2 == 1)) edges.push_back(static_cast<Cell>(cell));
  }
  return edges;
}

}  // namespace mirrorlake::layout

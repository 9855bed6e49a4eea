#pragma once

#include <bitset>
#include <map>
#include <vector>

#include "algebra/value_set.h"

/// A layout looks at rows through its *subjects*: the columns and expressions that a workload compares with constants,
/// and its other filters as truth values. Each subject's values are cut into *cells*. Once a row is its cell of each
/// subject and a filter is sets of cells, nothing here needs to know a type or a function.
namespace mirrorlake::layout {

using Cell = std::uint16_t;
inline constexpr std::size_t kMostCells = 512;
using CellSet = std::bitset<kMostCells>;

/// Of a row for which the subject raised an error, or could not be computed. Every filter admits it.
inline constexpr Cell kUnknownCell = 0;
inline constexpr Cell kNullCell = 1;
/// Of the values below the first bound. Each bound starts another cell, and NaN is in the last.
inline constexpr Cell kFirstValueCell = 2;

class Scale {
 public:
  Scale() = default;
  /// They ascend.
  explicit Scale(std::vector<Scalar> bounds) : bounds_(std::move(bounds)) {}
  /// Cuts where the workload does, by weight, and then at each value of the sample or, if it has many, at quantiles.
  static Scale Choose(const std::map<Scalar, double>& logged, std::vector<Scalar> sample);

  const std::vector<Scalar>& bounds() const { return bounds_; }
  std::size_t cells() const { return kFirstValueCell + 1 + bounds_.size(); }

  CellSet All() const { return ~CellSet() >> (kMostCells - cells()); }
  /// Those that may hold one of the values.
  CellSet CellsOf(const algebra::ValueSet& values) const;
  algebra::ValueSet ValuesOf(const CellSet& cells) const;

 private:
  std::vector<Scalar> bounds_;
};

/// The unknown cell, and those from `first` up to but not including `end`.
CellSet CellsBetween(std::size_t first, std::size_t end);
/// Where runs of cells start and end: a cell is in the set if an odd number of these are at or below it.
std::vector<Cell> EdgesOf(const CellSet& cells);

}  // namespace mirrorlake::layout

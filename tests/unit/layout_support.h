#pragma once

#include "layout/block_bits.h"
#include "layout/learning.h"
#include "support.h"

/// Tables of small integers, in which each column is a subject and each value has a cell of its own.
namespace mirrorlake::layout {

/// Values are from 0 up to but not including this.
inline constexpr int kValues = 32;

inline std::vector<Scale> ScalesFor(std::size_t subjects) {
  std::vector<Scalar> bounds;
  for (int value = 1; value < kValues; ++value) bounds.emplace_back(Int128{value});
  return {subjects, Scale(bounds)};
}

inline Cell CellOf(int value) { return static_cast<Cell>(kFirstValueCell + value); }
/// From `low` up to but not including `high`.
inline Term Within(std::size_t subject, int low, int high) {
  return {subject, CellsBetween(CellOf(low), CellOf(high))};
}
inline Term Is(std::size_t subject, int value) { return Within(subject, value, value + 1); }

inline algebra::Expr Input(std::uint64_t key) { return algebra::Column({.key = key}, algebra::BigintType(), "c"); }
inline algebra::Expr Number(int value) { return algebra::Constant(algebra::BigintType(), Int128{value}); }
inline algebra::Expr Equal(const algebra::Expr& left, const algebra::Expr& right) {
  return algebra::Predicate(algebra::Op::kEqual, {left, right});
}
inline algebra::Expr Less(const algebra::Expr& left, const algebra::Expr& right) {
  return algebra::Predicate(algebra::Op::kLess, {left, right});
}

/// All in one partition. The cells are from `least` on, so that they may include NULL and the unknown one.
inline Rows RandomRows(Dice& dice, std::size_t count, std::size_t subjects, Cell least = kFirstValueCell) {
  Rows rows{.width = subjects + 1};
  for (std::size_t i = 0; i < count * rows.width; ++i)
    rows.cells.push_back(static_cast<Cell>(i % rows.width < subjects ? dice.Between(least, CellOf(kValues - 1)) : 0));
  return rows;
}

inline std::vector<const Cell*> AllOf(const Rows& rows) {
  std::vector<const Cell*> all(rows.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = rows[i];
  return all;
}

/// A range, or cells with gaps between them.
inline Term RandomTerm(Dice& dice, std::size_t subject) {
  const int low = dice.Between(0, kValues - 1);
  Term term = Within(subject, low, dice.Between(low, kValues));
  for (std::size_t flips = dice.Below(4); flips > 0; --flips) term.cells.flip(kNullCell + dice.Below(kValues + 1));
  return term;
}

inline Conjunction RandomConjunction(Dice& dice, std::size_t subjects) {
  Conjunction conjunction;
  for (std::size_t subject = 0; subject < subjects; ++subject) {
    if (dice.Below(3) > 0) conjunction.push_back(RandomTerm(dice, subject));
  }
  return conjunction;
}

}  // namespace mirrorlake::layout

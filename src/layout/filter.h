#pragma once

#include <algorithm>
#include <span>

#include "algebra/expr.h"
#include "layout/scale.h"

namespace mirrorlake::layout {

inline constexpr std::size_t kMostSubjects = 64;

/// A subject is in one of these cells.
struct Term {
  std::size_t subject = 0;
  CellSet cells;

  bool Subsumes(const Term& other) const { return subject == other.subject && (other.cells & ~cells).none(); }
  bool operator==(const Term&) const = default;
};

/// At most one term for each subject, in their order. With none, it holds for every row.
using Conjunction = std::vector<Term>;
/// A disjunction of one or more branches.
using Filter = std::vector<Conjunction>;

struct Hash {
  std::size_t operator()(const Term& term) const { return std::hash<CellSet>()(term.cells) + term.subject; }
  template <class Part>
  std::size_t operator()(const std::vector<Part>& parts) const {
    std::size_t hash = 0;
    for (const Part& part : parts) hash = (hash * 31) + (*this)(part);
    return hash;
  }
};

/// `row` has a cell for each subject.
inline bool Holds(const Conjunction& conjunction, const Cell* row) {
  bool holds = true;
  for (const Term& term : conjunction) holds &= term.cells[row[term.subject]];
  return holds;
}

/// Whether `wide` holds wherever `narrow` does.
bool Subsumes(const Conjunction& wide, const Conjunction& narrow);
void Restrict(Conjunction& conjunction, const Term& term);
/// The narrowest conjunction that subsumes each branch.
Conjunction HullOf(const Filter& filter);

/// Conjuncts as a disjunction of lists of them. A disjunction that is a range, or would make too many, stays whole.
std::vector<algebra::Exprs> BranchesOf(const algebra::Exprs& predicates);

/// A filter that every row passes for which the predicates are true. A null subject has no term in it.
Filter FilterOf(const algebra::Exprs& predicates, const algebra::Exprs& subjects, std::span<const Scale> scales);

}  // namespace mirrorlake::layout

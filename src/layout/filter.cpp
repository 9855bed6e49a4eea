#include "layout/filter.h"

#include "algebra/implication.h"

namespace mirrorlake::layout {
namespace {

using algebra::Expr;
using algebra::Exprs;

constexpr std::size_t kMostBranches = 16;

/// Adds the branches of `rest`, each after the conjuncts of `branch`. `room` is for more than one.
void AddBranches(Exprs branch, Exprs rest, std::size_t& room, std::vector<Exprs>& branches) {
  while (!rest.empty()) {
    const Expr conjunct = std::move(rest.back());
    rest.pop_back();
    if (conjunct->op != algebra::Op::kOr || conjunct->args.size() - 1 > room || algebra::AsRange(conjunct)) {
      branch.push_back(conjunct);
      continue;
    }
    room -= conjunct->args.size() - 1;
    for (const Expr& alternative : conjunct->args) {
      Exprs with_it = rest;
      algebra::AddConjuncts(alternative, with_it);
      AddBranches(branch, std::move(with_it), room, branches);
    }
    return;
  }
  branches.push_back(std::move(branch));
}

}  // namespace

bool Subsumes(const Conjunction& wide, const Conjunction& narrow) {
  auto own = narrow.begin();
  return std::ranges::all_of(wide, [&](const Term& term) {
    while (own != narrow.end() && own->subject < term.subject) ++own;
    return own != narrow.end() && term.Subsumes(*own);
  });
}

void Restrict(Conjunction& conjunction, const Term& term) {
  const auto place = std::ranges::lower_bound(conjunction, term.subject, {}, &Term::subject);
  if (place != conjunction.end() && place->subject == term.subject) {
    place->cells &= term.cells;
  } else {
    conjunction.insert(place, term);
  }
}

Conjunction HullOf(const Filter& filter) {
  Conjunction hull = filter.front();
  for (const Conjunction& branch : filter) {
    Conjunction shared;
    for (const Term& term : hull) {
      const auto other = std::ranges::find(branch, term.subject, &Term::subject);
      if (other != branch.end()) shared.push_back({term.subject, term.cells | other->cells});
    }
    hull = std::move(shared);
  }
  return hull;
}

std::vector<Exprs> BranchesOf(const Exprs& predicates) {
  std::vector<Exprs> branches;
  std::size_t room = kMostBranches - 1;
  AddBranches({}, predicates, room, branches);
  return branches;
}

Filter FilterOf(const Exprs& predicates, const Exprs& subjects, std::span<const Scale> scales) {
  Filter filter;
  for (const Exprs& branch : BranchesOf(predicates)) {
    const algebra::Facts facts(branch);
    Conjunction& terms = filter.emplace_back();
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      const Expr& subject = subjects[i];
      if (!subject) continue;
      const bool is_true = subject->type->kind == algebra::TypeKind::kBoolean && facts.Implies(subject);
      const CellSet cells =
          scales[i].CellsOf(is_true ? algebra::ValueSet::AtLeast(Int128{1}) : facts.ValuesOf(subject));
      if (cells != scales[i].All()) terms.push_back({i, cells});
    }
  }
  return filter;
}

}  // namespace mirrorlake::layout

#include "layout/workload.h"

#include <unordered_map>

#include "algebra/implication.h"
#include "base/thinning.h"

namespace mirrorlake::layout {
namespace {

using algebra::Expr;
using algebra::Exprs;
using algebra::Op;

constexpr std::size_t kMostQueries = 2048;
constexpr std::size_t kInstances = 64;
/// Between two parameters lies this share of a subject's cells.
constexpr std::size_t kWindowDivisor = 16;

bool HasPart(const Expr& expr, const auto& test) {
  return test(*expr) || std::ranges::any_of(expr->args, [&](const Expr& arg) { return HasPart(arg, test); });
}

bool IsColumn(const algebra::Node& node) { return node.op == Op::kColumn; }
bool IsParameter(const algebra::Node& node) { return node.op == Op::kCall && node.name == algebra::kParameter; }

bool CanBeSubject(const Expr& expr) {
  const auto is_foreign = [](const algebra::Node& node) {
    return IsParameter(node) || (IsColumn(node) && (node.column.source != 0 || node.column.key == algebra::kRowIdKey));
  };
  return !expr->unstable && HasPart(expr, IsColumn) && !HasPart(expr, is_foreign);
}

/// A comparison of a subject with a template's parameter.
struct OpenTerm {
  Expr subject;
  bool has_low = false;
  bool has_high = false;
  bool is_point = false;
};

std::optional<OpenTerm> AsOpenTerm(const Expr& conjunct) {
  const bool is_order = conjunct->op == Op::kLess || conjunct->op == Op::kLessOrEqual;
  // Rows that share a prefix lie together, as those that share a value do.
  const bool may_be_prefix = conjunct->op == Op::kCall && (conjunct->name == "~~" || conjunct->name == "starts_with");
  const bool is_point =
      may_be_prefix || conjunct->op == Op::kEqual || conjunct->op == Op::kNotDistinct || conjunct->op == Op::kIn;
  for (std::size_t side = 0; side < 2 && (is_order || is_point); ++side) {
    const Expr& value = conjunct->args[1 - side];
    if (!CanBeSubject(conjunct->args[side]) || !HasPart(value, IsParameter) || HasPart(value, IsColumn)) continue;
    // With the casts taken off that a constant would have taken off.
    const Expr subject = algebra::AsRange(algebra::Predicate(Op::kIsNotNull, {conjunct->args[side]}))->subject;
    return OpenTerm{subject, is_order && side == 1, is_order && side == 0, is_point};
  }
  return std::nullopt;
}

/// What one branch tests, with the values that pass.
std::map<Digest, algebra::Range> RangesOf(const Exprs& branch) {
  std::map<Digest, algebra::Range> ranges;
  const algebra::Facts facts(branch);
  const auto add = [&](const Expr& subject, const algebra::ValueSet& values) {
    if (CanBeSubject(subject)) ranges.try_emplace(subject->digest, subject, values);
  };
  for (const Expr& conjunct : branch) {
    if (const std::optional<algebra::Range> range = algebra::AsRange(conjunct)) {
      for (const Expr& equal : facts.EqualTo(range->subject)) add(equal, facts.ValuesOf(equal));
    } else if (const std::optional<OpenTerm> open = AsOpenTerm(conjunct)) {
      add(open->subject, facts.ValuesOf(open->subject));
    } else {
      add(conjunct, algebra::ValueSet::AtLeast(Int128{1}));
    }
  }
  return ranges;
}

/// By subject.
using OpenTerms = std::map<std::size_t, OpenTerm>;

OpenTerms OpenTermsOf(const Exprs& branch, const Exprs& subjects) {
  OpenTerms terms;
  for (const Expr& conjunct : branch) {
    const std::optional<OpenTerm> open = AsOpenTerm(conjunct);
    for (std::size_t i = 0; open && i < subjects.size(); ++i) {
      if (!algebra::Same(subjects[i], open->subject)) continue;
      OpenTerm& term = terms[i];
      term = {open->subject, term.has_low || open->has_low, term.has_high || open->has_high,
              term.is_point || open->is_point};
    }
  }
  return terms;
}

CellSet CellsAround(Cell own, const OpenTerm& term, const Scale& scale) {
  const std::size_t cell = std::max(own, kFirstValueCell);
  if (term.is_point) return CellsBetween(cell, cell + 1);
  if (!term.has_low) return CellsBetween(kFirstValueCell, cell + 1);
  return CellsBetween(cell, term.has_high ? cell + 1 + (scale.cells() / kWindowDivisor) : kMostCells) & scale.All();
}

std::vector<Filter> InstancesOf(const Exprs& predicates, const Exprs& subjects, std::span<const Scale> scales,
                                std::span<const Cell* const> sample, std::size_t& draws) {
  std::vector<OpenTerms> open;
  for (const Exprs& branch : BranchesOf(predicates)) open.push_back(OpenTermsOf(branch, subjects));
  const bool is_template = !sample.empty() && !std::ranges::all_of(open, &OpenTerms::empty);
  std::vector<Filter> instances(is_template ? kInstances : 1, FilterOf(predicates, subjects, scales));
  for (std::size_t i = 0; is_template && i < kInstances * open.size(); ++i) {
    const Cell* row = sample[DigestOf(draws++).low % sample.size()];
    for (const auto& [subject, term] : open[i / kInstances])
      Restrict(instances[i % kInstances][i / kInstances], {subject, CellsAround(row[subject], term, scales[subject])});
  }
  return instances;
}

}  // namespace

std::vector<Subject> SubjectsOf(std::span<const Logged> log) {
  std::map<Digest, Subject> found;
  for (const Logged& logged : log) {
    const std::vector<Exprs> branches = BranchesOf(logged.predicates);
    const double weight = logged.weight / static_cast<double>(branches.size());
    for (const Exprs& branch : branches) {
      for (const auto& [digest, range] : RangesOf(branch)) {
        Subject& subject = found.try_emplace(digest, range.subject).first->second;
        subject.weight += weight;
        for (const algebra::Interval& interval : range.values.intervals()) {
          if (interval.low) subject.bounds[*interval.low] += weight;
          if (interval.high) subject.bounds[*interval.high] += weight;
        }
      }
    }
  }
  std::vector<Subject> subjects;
  subjects.reserve(found.size());
  for (auto& [digest, subject] : found) subjects.push_back(std::move(subject));
  std::ranges::stable_sort(subjects, std::greater(), &Subject::weight);
  return subjects;
}

std::vector<Query> QueriesOf(std::span<const Logged> log, const Exprs& subjects, std::span<const Scale> scales,
                             std::span<const Cell* const> sample) {
  std::vector<CellSet> occupied(subjects.size());
  for (const Cell* row : sample) {
    for (std::size_t i = 0; i < subjects.size(); ++i) occupied[i].set(row[i]);
  }
  const auto is_idle = [&](const Term& term) {
    return !sample.empty() && term.Subsumes({term.subject, occupied[term.subject]});
  };
  std::vector<Query> queries;
  std::unordered_map<Filter, std::size_t, Hash> places;
  std::size_t draws = 0;
  for (const Logged& logged : log) {
    std::vector<Filter> instances = InstancesOf(logged.predicates, subjects, scales, sample, draws);
    for (Filter& filter : instances) {
      for (Conjunction& branch : filter) std::erase_if(branch, is_idle);
      const auto [place, is_new] = places.try_emplace(filter, queries.size());
      if (is_new) queries.push_back({std::move(filter)});
      queries[place->second].weight += logged.weight / static_cast<double>(instances.size());
    }
  }
  ThinTo(kMostQueries, queries);
  return queries;
}

}  // namespace mirrorlake::layout

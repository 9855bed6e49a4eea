#include "algebra/block.h"

#include <algorithm>
#include <numeric>

#include "algebra/implication.h"

namespace mirrorlake::algebra {
namespace {

void AddUnordered(const Exprs& exprs, Digester& digester) {
  std::set<Digest> digests;
  for (const Expr& expr : exprs) digests.insert(expr->digest);
  digester.Add(digests.size());
  for (const Digest& digest : digests) digester.Add(digest);
}

bool AnyUnstable(const Exprs& exprs) { return std::ranges::any_of(exprs, &Node::unstable); }

}  // namespace

void Block::ForEachExpr(const std::function<void(Expr&)>& visit) {
  for (Source& source : sources) {
    if (source.left_join_on) std::ranges::for_each(*source.left_join_on, visit);
  }
  if (grouping) std::ranges::for_each(grouping->keys, visit);
  for (Exprs* exprs : {&predicates, &having, &outputs}) std::ranges::for_each(*exprs, visit);
}

Exprs Block::Columns() const {
  Exprs columns;
  std::set<ColumnRef> seen;
  Block(*this).ForEachExpr([&](const Expr& expr) {
    ForEach(Op::kColumn, expr, [&](const Expr& column) {
      if (seen.insert(column->column).second) columns.push_back(column);
    });
  });
  return columns;
}

Digest Block::Identity() const {
  Digester digester;
  for (const Source& source : sources) {
    digester.Add(source.identity).Add(source.left_join_on.has_value());
    if (source.left_join_on) AddUnordered(*source.left_join_on, digester);
  }
  AddUnordered(predicates, digester);
  AddUnordered(having, digester);
  if (!grouping) return digester.Finish();
  digester.Add(grouping->keys.size());
  for (const Expr& key : grouping->keys) digester.Add(key->digest);
  for (const std::set<std::size_t>& set : grouping->sets) {
    digester.Add(set.size());
    for (const std::size_t position : set) digester.Add(position);
  }
  return digester.Finish();
}

bool Block::HasUnstableRows() const {
  const auto is_unstable = [](const Source& source) {
    return source.unstable || (source.left_join_on && AnyUnstable(*source.left_join_on));
  };
  return std::ranges::any_of(sources, is_unstable) || AnyUnstable(predicates) || AnyUnstable(having) ||
         (grouping && AnyUnstable(grouping->keys));
}

bool Block::IsRepeatable() const {
  const auto is_repeatable = [](const Source& source) { return !source.IsSubquery() || source.is_repeatable(); };
  return !HasUnstableRows() && std::ranges::all_of(sources, is_repeatable);
}

Exprs Block::FiltersOn(std::size_t source) const {
  std::vector<std::size_t> positions(sources.size());
  std::ranges::iota(positions, 0);
  std::swap(positions[0], positions[source]);
  // A padded source gets only its ON. Leaving out a row that fails the predicates could make a padded row that passes.
  Exprs filters = sources[source].left_join_on.value_or(predicates);
  for (Expr& filter : filters) filter = MoveToSources(filter, positions);
  return filters;
}

void Block::SimplifyJoins() {
  // From the last, as the condition of a join that becomes inner may reject the padded rows of an earlier one.
  for (std::size_t position = sources.size(); position-- > 0;) {
    std::optional<Exprs>& on = sources[position].left_join_on;
    if (!on || sources[position].is_attached) continue;
    const bool is_rejected = std::ranges::any_of(Facts(predicates).ColumnValues(), [&](const auto& known) {
      return known.first.source == position && !known.second.has_null();
    });
    if (!is_rejected) continue;
    predicates.insert(predicates.end(), on->begin(), on->end());
    on.reset();
  }
}

Expr GroupKey(std::size_t position, const Expr& key) {
  return Make({.op = Op::kGroupKey, .type = key->type, .args = {key}, .positions = {position}});
}

Expr WithoutGroupKeys(const Expr& expr) {
  return Substitute(expr, [](const Expr& part) { return part->op == Op::kGroupKey ? part->args[0] : nullptr; });
}

bool ReadsOnlyWholeKeys(const Expr& expr) {
  if (expr->op == Op::kGroupKey) return expr->type->equal_means_same;
  return expr->op != Op::kAggregate && expr->op != Op::kGrouping && std::ranges::all_of(expr->args, ReadsOnlyWholeKeys);
}

Expr GroupingOf(const std::vector<std::size_t>& positions) {
  return Make({.op = Op::kGrouping, .type = BigintType(), .name = "grouping", .positions = positions});
}

Expr MoveToSources(const Expr& expr, const std::vector<std::size_t>& positions) {
  return Substitute(expr, [&](const Expr& part) -> Expr {
    if (part->op != Op::kColumn || positions[part->column.source] == part->column.source) return nullptr;
    Node moved = *part;
    moved.column.source = positions[part->column.source];
    return Make(std::move(moved));
  });
}

std::set<std::size_t> SourcesOf(const Exprs& exprs) {
  std::set<std::size_t> sources;
  for (const Expr& expr : exprs)
    ForEach(Op::kColumn, expr, [&](const Expr& column) { sources.insert(column->column.source); });
  return sources;
}

}  // namespace mirrorlake::algebra

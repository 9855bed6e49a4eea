#include "advisor/join_tree.h"

#include <algorithm>

namespace mirrorlake::advisor {
namespace {

/// The counts of distinct values are estimates.
constexpr double kNearlyAll = 0.6;

/// Null for anything that could fail on the rows that a query's filters keep from its join.
Expr BareKey(const Expr& key) {
  const Expr& column = key->op == Op::kCast && key->type->kind == key->args[0]->type->kind ? key->args[0] : key;
  return column->op == Op::kColumn && column->type->digits <= key->type->digits ? column : nullptr;
}

/// The column of `source` that a predicate equates with one in the tree, or null.
Expr JoinedColumn(const Expr& predicate, std::size_t source, const JoinTree& tree) {
  for (std::size_t side = 0; predicate->op == Op::kEqual && side < 2; ++side) {
    const Expr own = BareKey(predicate->args[side]);
    const Expr other = BareKey(predicate->args[1 - side]);
    if (own && other && own->column.source == source && tree.Holds(other)) return own;
  }
  return nullptr;
}

/// The fewest of the conjuncts that pick one row of the table. None if they pick more.
Exprs KeyConditions(const Exprs& conjuncts, std::size_t source, const Table& table, const JoinTree& tree) {
  Exprs conditions;
  double combinations = 1;
  for (const Expr& conjunct : conjuncts) {
    const Expr column = JoinedColumn(conjunct, source, tree);
    if (!column) continue;
    const double distinct = table.distinct_values(column->column.key);
    if (distinct == 0 || distinct >= kNearlyAll * table.rows) return {conjunct};
    conditions.push_back(conjunct);
    combinations *= distinct;
  }
  return combinations >= table.rows ? conditions : Exprs();
}

bool TryJoining(const Block& block, std::size_t source, const Table& table, JoinTree& tree, Family& family) {
  const std::optional<Exprs>& left_on = block.sources[source].left_join_on;
  const Exprs on = KeyConditions(left_on.value_or(block.predicates), source, table, tree);
  if (on.empty() || (left_on && left_on->size() != on.size())) return false;
  tree.branches.push_back({source, family.next(), on, !left_on});
  Exprs conditions;
  for (const Expr& condition : on) conditions.push_back(tree.InFamily(condition));
  const std::optional<std::size_t> member = family.AddJoin(table, std::move(conditions));
  JoinTree::Branch branch = std::move(tree.branches.back());
  tree.branches.pop_back();
  // Two sources that are joined alike would have to be told apart.
  if (!member || std::ranges::contains(tree.branches, *member, &JoinTree::Branch::member)) return false;
  branch.member = *member;
  tree.branches.push_back(std::move(branch));
  return true;
}

}  // namespace

bool JoinTree::Has(std::size_t source) const {
  return source == fact || std::ranges::contains(branches, source, &Branch::source);
}

bool JoinTree::Holds(const Expr& expr) const {
  const std::set<std::size_t> read = algebra::SourcesOf({expr});
  return !read.empty() && std::ranges::all_of(read, [&](std::size_t source) { return Has(source); });
}

Expr JoinTree::InFamily(const Expr& expr) const {
  std::vector<std::size_t> positions(fact + 1);
  for (const Branch& branch : branches) {
    positions.resize(std::max(positions.size(), branch.source + 1));
    positions[branch.source] = branch.member;
  }
  return MoveToSources(expr, positions);
}

JoinTree JoinTree::Without(const std::set<std::size_t>& sources) const {
  JoinTree rest{.fact = fact};
  for (const Branch& branch : branches) {
    if (sources.contains(branch.source)) continue;
    rest.branches.push_back(branch);
    if (!std::ranges::all_of(branch.on, [&](const Expr& each) { return rest.Holds(each); })) rest.branches.pop_back();
  }
  return rest;
}

JoinTree GrowTree(const Block& block, std::size_t fact, const std::map<std::size_t, Table>& tables,
                  const std::map<std::size_t, Exists>& tests, Family& family) {
  JoinTree tree{.fact = fact};
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const auto& [source, table] : tables)
      has_grown |= !tree.Has(source) && TryJoining(block, source, table, tree, family);
  }
  for (auto [source, test] : tests) {
    const Exprs read = test.outer_columns;
    if (!std::ranges::all_of(read, [&](const Expr& column) { return tree.Holds(column); })) continue;
    for (Expr& column : test.outer_columns) column = tree.InFamily(column);
    if (const std::optional<std::size_t> member = family.AddTest(block.sources[source].identity, test))
      tree.branches.push_back({source, *member, read});
  }
  return tree;
}

}  // namespace mirrorlake::advisor

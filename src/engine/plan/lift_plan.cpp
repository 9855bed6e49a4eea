#include "engine/plan/lift_plan.h"

#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_any_join.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>

#include "engine/plan/operator_identity.h"

namespace mirrorlake::engine {
namespace {

using algebra::Block;
using Kind = LogicalOperatorType;

/// Views that each use a column twice can double its expression at every level.
constexpr std::size_t kLargestExpression = 20'000;

void AddToScope(LogicalOperator& op, const Exprs& values, Scope& scope) {
  const vector<ColumnBinding> bindings = op.GetColumnBindings();
  for (idx_t i = 0; i < bindings.size(); ++i) scope[bindings[i]] = values.at(i);
}

Scope ScopeOf(LogicalOperator& op, const Block& block) {
  Scope scope;
  AddToScope(op, block.outputs, scope);
  return scope;
}

Exprs OutputsOf(LogicalOperator& op, const Scope& scope) {
  Exprs outputs;
  for (const ColumnBinding& binding : op.GetColumnBindings()) outputs.push_back(scope.at(binding));
  return outputs;
}

/// Makes a block's sources come after `count` others.
void Shift(Block& block, std::size_t count) {
  std::vector<std::size_t> positions(block.sources.size());
  std::iota(positions.begin(), positions.end(), count);
  block.ForEachExpr([&](Expr& expr) { expr = algebra::MoveToSources(expr, positions); });
}

/// Whether padding the block's one source with NULLs is the same as padding its rows.
bool CanBePadded(const Block& block) {
  return block.sources.size() == 1 &&
         std::ranges::all_of(block.outputs, [](const Expr& output) { return output->op == Op::kColumn; });
}

bool IsPlainDistinct(LogicalDistinct& distinct) {
  column_binding_set_t targets;
  for (const auto& target : distinct.distinct_targets) {
    if (target->GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) return false;
    targets.insert(target->Cast<BoundColumnRefExpression>().binding);
  }
  return std::ranges::all_of(distinct.GetColumnBindings(),
                             [&](const ColumnBinding& binding) { return targets.contains(binding); });
}

}  // namespace

const Block& PlanLifter::Lift(LogicalOperator& op) {
  if (const auto known = blocks_.find(&op); known != blocks_.end()) return known->second;
  return blocks_[&op] = LiftOperator(op);
}

Block PlanLifter::LiftOperator(LogicalOperator& op) {
  if (const ScanTarget* target = TargetOf(op)) return LiftTable(op.Cast<LogicalGet>(), *target);
  switch (op.type) {
    case Kind::LOGICAL_PROJECTION: {
      Block block = Lift(*op.children[0]);
      const Scope scope = ScopeOf(*op.children[0], block);
      block.outputs.clear();
      for (const auto& expression : op.expressions) block.outputs.push_back(expressions_.Lift(*expression, scope));
      const bool is_huge =
          std::ranges::any_of(block.outputs, [](const Expr& each) { return each->size > kLargestExpression; });
      return is_huge ? LiftOpaque(op) : block;
    }
    case Kind::LOGICAL_FILTER: return LiftFilter(op);
    case Kind::LOGICAL_AGGREGATE_AND_GROUP_BY: return LiftAggregate(op);
    case Kind::LOGICAL_DISTINCT: return IsPlainDistinct(op.Cast<LogicalDistinct>()) ? LiftDistinct(op) : LiftOpaque(op);
    case Kind::LOGICAL_CROSS_PRODUCT: return LiftJoin(op, JoinType::INNER);
    case Kind::LOGICAL_COMPARISON_JOIN:
    case Kind::LOGICAL_ANY_JOIN: return LiftJoin(op, op.Cast<LogicalJoin>().join_type);
    case Kind::LOGICAL_ORDER_BY:
      // A query on the view sorts for itself what is stored.
      if (expressions_.lifetime() != Lifetime::kAnchor || opaque_depth_ > 0) break;
      dropped_order_ = true;
      return Lift(*op.children[0]);
    default: break;
  }
  return LiftOpaque(op);
}

Block PlanLifter::LiftTable(LogicalGet& get, const ScanTarget& target) {
  const vector<ColumnIndex>& columns = get.GetColumnIds();
  if (std::ranges::any_of(columns, &ColumnIndex::IsVirtualColumn)) return LiftOpaque(get);
  SourceHandle& handle = handles_.emplace_back(SourceHandle{.op = &get, .target = &target});
  Block block{.sources = {{Digest::Of(target.table->iceberg().data_version()), target.name, &handle}}};
  for (idx_t i = 0; i < columns.size(); ++i) {
    const idx_t column = columns[i].GetPrimaryIndex();
    const iceberg::Field& field = target.table->fields()[column];
    const auto key = static_cast<uint64_t>(field.id);
    handle.bindings[key] = ColumnBinding(get.table_index, i);
    block.outputs.push_back(algebra::Column({.key = key}, ToAlgebra(target.table->types()[column]), field.name));
  }
  // A scan of no columns still has one binding, which nothing reads.
  if (columns.empty()) block.outputs.push_back(algebra::Null(algebra::BooleanType()));
  return block;
}

Block PlanLifter::LiftFilter(LogicalOperator& op) {
  Block block = Lift(*op.children[0]);
  const Scope scope = ScopeOf(*op.children[0], block);
  Exprs conjuncts;
  for (const auto& expression : op.expressions) algebra::AddConjuncts(expressions_.Lift(*expression, scope), conjuncts);
  const bool has_plain_keys = block.grouping && block.grouping->sets.empty() && !block.grouping->keys.empty();
  for (const Expr& conjunct : conjuncts) {
    if (!block.grouping) {
      block.predicates.push_back(conjunct);
    } else if (has_plain_keys && algebra::ReadsOnlyWholeKeys(conjunct)) {
      algebra::AddConjuncts(algebra::WithoutGroupKeys(conjunct), block.predicates);
    } else {
      block.having.push_back(conjunct);
    }
  }
  block.SimplifyJoins();
  return block;
}

Block PlanLifter::LiftAggregate(LogicalOperator& op) {
  const auto& aggregate = op.Cast<LogicalAggregate>();
  Block block = Ungrouped(*op.children[0]);
  const Scope scope = ScopeOf(*op.children[0], block);
  algebra::Grouping grouping;
  for (const GroupingSet& set : aggregate.grouping_sets) grouping.sets.emplace_back(set.begin(), set.end());
  if (grouping.sets.size() == 1 && grouping.sets[0].size() == aggregate.groups.size()) grouping.sets.clear();
  block.outputs.clear();
  for (const auto& group : aggregate.groups) {
    const Expr key = expressions_.Lift(*group, scope);
    // Equal keys are one to the algebra, but grouping sets can tell them apart.
    if (!grouping.sets.empty() && algebra::Contains(grouping.keys, key)) return LiftOpaque(op);
    block.outputs.push_back(algebra::GroupKey(grouping.keys.size(), key));
    grouping.keys.push_back(key);
  }
  for (const auto& expression : op.expressions) block.outputs.push_back(expressions_.Lift(*expression, scope));
  for (const auto& keys : aggregate.grouping_functions)
    block.outputs.push_back(algebra::GroupingOf({keys.begin(), keys.end()}));
  block.grouping = std::move(grouping);
  return block;
}

Block PlanLifter::LiftDistinct(LogicalOperator& op) {
  Block block = Ungrouped(*op.children[0]);
  block.grouping = algebra::Grouping{.keys = block.outputs};
  for (std::size_t i = 0; i < block.outputs.size(); ++i) block.outputs[i] = algebra::GroupKey(i, block.outputs[i]);
  return block;
}

Exprs PlanLifter::JoinConditions(LogicalOperator& op, const Scope& scope) {
  Exprs conjuncts;
  if (op.type == Kind::LOGICAL_ANY_JOIN)
    algebra::AddConjuncts(expressions_.Lift(*op.Cast<LogicalAnyJoin>().condition, scope), conjuncts);
  if (op.type != Kind::LOGICAL_COMPARISON_JOIN) return conjuncts;
  const auto& join = op.Cast<LogicalComparisonJoin>();
  for (const JoinCondition& each : join.conditions) {
    conjuncts.push_back(
        Comparison(each.comparison, expressions_.Lift(*each.left, scope), expressions_.Lift(*each.right, scope)));
  }
  if (join.predicate) algebra::AddConjuncts(expressions_.Lift(*join.predicate, scope), conjuncts);
  return conjuncts;
}

Block PlanLifter::LiftJoin(LogicalOperator& op, JoinType type) {
  if (type != JoinType::INNER && type != JoinType::LEFT && type != JoinType::RIGHT) return LiftOpaque(op);
  LogicalOperator& kept = *op.children[type == JoinType::RIGHT ? 1 : 0];
  LogicalOperator& joined = *op.children[type == JoinType::RIGHT ? 0 : 1];
  Block block = Ungrouped(kept);
  Block other = Ungrouped(joined);
  if (type != JoinType::INNER && !CanBePadded(other)) other = AsSource(joined);
  Shift(other, block.sources.size());
  Scope scope = ScopeOf(kept, block);
  AddToScope(joined, other.outputs, scope);
  block.sources.insert(block.sources.end(), other.sources.begin(), other.sources.end());
  Exprs& conditions = type == JoinType::INNER ? block.predicates : block.sources.back().left_join_on.emplace();
  std::ranges::copy(other.predicates, std::back_inserter(conditions));
  std::ranges::copy(JoinConditions(op, scope), std::back_inserter(conditions));
  block.outputs = OutputsOf(op, scope);
  block.SimplifyJoins();
  return block;
}

Block PlanLifter::Ungrouped(LogicalOperator& op) { return Lift(op).grouping ? AsSource(op) : Lift(op); }

Block PlanLifter::AsSource(LogicalOperator& op) {
  const Block& block = Lift(op);
  return ReadSource(op, {.identity = block.Identity(), .name = "a subquery", .unstable = block.HasUnstableRows()},
                    block.outputs);
}

/// Each column's key is a digest of the expression that `values` has for it.
Block PlanLifter::ReadSource(LogicalOperator& op, algebra::Source source, const Exprs& values) {
  SourceHandle& handle = handles_.emplace_back(SourceHandle{.op = &op});
  source.handle = &handle;
  Block block{.sources = {std::move(source)}};
  const vector<ColumnBinding> bindings = op.GetColumnBindings();
  for (idx_t i = 0; i < bindings.size(); ++i) {
    const Expr& value = values.at(i);
    // Two calls of random() look alike.
    const uint64_t key = value->digest.low + (value->unstable ? i : 0);
    handle.bindings.try_emplace(key, bindings[i]);
    block.outputs.push_back(algebra::Make({.op = Op::kColumn,
                                           .type = value->type,
                                           .name = algebra::ToText(value),
                                           .column = {.key = key},
                                           .unstable = value->unstable}));
  }
  return block;
}

Block PlanLifter::LiftOpaque(LogicalOperator& op) {
  algebra::Source source{.name = op.GetName()};
  bool is_sorted = op.type == Kind::LOGICAL_ORDER_BY;
  std::optional<OperatorIdentity> identity;
  if (HasIdentity(op)) {
    Digester inputs;
    Scope scope;
    ++opaque_depth_;
    for (idx_t i = 0; i < op.children.size(); ++i) {
      Block input = AsSource(*op.children[i]);
      inputs.Add(input.sources[0].identity);
      source.unstable |= input.sources[0].unstable;
      is_sorted |= std::ranges::any_of(Lift(*op.children[i]).sources,
                                       [](const auto& each) { return SourceHandle::Of(each).is_sorted; });
      Shift(input, i);
      AddToScope(*op.children[i], input.outputs, scope);
    }
    --opaque_depth_;
    identity = Identify(op,
                        op.type == Kind::LOGICAL_COMPARISON_JOIN || op.type == Kind::LOGICAL_ANY_JOIN
                            ? JoinConditions(op, scope)
                            : Exprs(),
                        scope, expressions_);
    source.identity = inputs.Add(identity->rows->digest).Finish();
    source.unstable |= identity->rows->unstable;
  } else {
    if (unidentified_.empty()) unidentified_ = TargetOf(op) != nullptr ? "rowid" : op.GetName();
    source.identity = DigestOf(reinterpret_cast<uintptr_t>(&op), expressions_.lifetime());
    source.unstable = true;
    is_sorted = true;
  }
  Block block = ReadSource(op, std::move(source), identity ? identity->columns : ColumnsByPosition(op));
  handles_.back().is_sorted = is_sorted;
  return block;
}

bool IsOpenable(const LogicalOperator& op) {
  static const std::set<Kind> kKinds = {
      Kind::LOGICAL_PROJECTION, Kind::LOGICAL_FILTER,        Kind::LOGICAL_AGGREGATE_AND_GROUP_BY,
      Kind::LOGICAL_DISTINCT,   Kind::LOGICAL_CROSS_PRODUCT, Kind::LOGICAL_COMPARISON_JOIN,
      Kind::LOGICAL_ANY_JOIN};
  return kKinds.contains(op.type) || TargetOf(op) != nullptr;
}

void ForEachScan(const LogicalOperator& plan, const std::function<void(const ScanTarget&)>& visit) {
  if (const ScanTarget* target = TargetOf(plan)) visit(*target);
  for (const auto& child : plan.children) ForEachScan(*child, visit);
}

}  // namespace mirrorlake::engine

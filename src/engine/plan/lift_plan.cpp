#include "engine/plan/lift_plan.h"

#include <duckdb/optimizer/cte_inlining.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_any_join.hpp>
#include <duckdb/planner/operator/logical_cteref.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>
#include <duckdb/planner/operator/logical_materialized_cte.hpp>

#include "base/text.h"
#include "engine/plan/operator_identity.h"

namespace mirrorlake::engine {
namespace {

using algebra::Block;
using Kind = LogicalOperatorType;

/// A subquery's column is named by its expression, which has the names of those below.
constexpr std::size_t kLongestName = 200;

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
  std::ranges::iota(positions, count);
  block.ForEachExpr([&](Expr& expr) { expr = algebra::MoveToSources(expr, positions); });
}

/// Whether padding the block's one source with NULLs is the same as padding its rows.
bool CanBePadded(const Block& block) {
  return block.sources.size() == 1 &&
         std::ranges::all_of(block.outputs, [](const Expr& output) { return output->op == Op::kColumn; });
}

bool IsSubqueryJoin(JoinType type) {
  return type == JoinType::MARK || type == JoinType::SEMI || type == JoinType::ANTI || type == JoinType::SINGLE;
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

bool HasCte(const LogicalOperator& op) {
  return op.type == LogicalOperatorType::LOGICAL_MATERIALIZED_CTE ||
         std::ranges::any_of(op.children, [](const auto& child) { return HasCte(*child); });
}

string NameOfUnidentified(const LogicalOperator& op) {
  const ScanTarget* target = TargetOf(op);
  if (target == nullptr) return op.GetName();
  return target->table->source_rows() != nullptr ? "a hidden column; for filename, pass filename = true" : "rowid";
}

/// Order-dependent aggregates and volatile functions make a source unstable, so they are not looked for here.
bool IsRepeatable(LogicalOperator& op) {
  const bool picks_rows = op.type == Kind::LOGICAL_DISTINCT && !IsPlainDistinct(op.Cast<LogicalDistinct>());
  const bool is_known = IsOpenable(op) || op.type == Kind::LOGICAL_UNION || op.type == Kind::LOGICAL_EXPRESSION_GET ||
                        op.type == Kind::LOGICAL_DUMMY_SCAN;
  return is_known && !picks_rows &&
         std::ranges::all_of(op.children, [](const auto& child) { return IsRepeatable(*child); });
}

}  // namespace

const Block& PlanLifter::Lift(LogicalOperator& op) {
  if (const auto known = blocks_.find(&op); known != blocks_.end()) return known->second;
  return blocks_[&op] = LiftOperator(op);
}

Block PlanLifter::LiftOperator(LogicalOperator& op) {
  if (const ScanTarget* target = TargetOf(op)) return LiftTable(op.Cast<LogicalGet>(), *target);
  switch (op.type) {
    case Kind::LOGICAL_CTE_REF: return LiftCteReference(op);
    case Kind::LOGICAL_PROJECTION: {
      if (ScalarSubqueryUnder(op) != nullptr) break;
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
    case Kind::LOGICAL_DELIM_JOIN: return LiftAttached(op.Cast<LogicalComparisonJoin>());
    case Kind::LOGICAL_COMPARISON_JOIN:
      if (IsSubqueryJoin(op.Cast<LogicalJoin>().join_type)) return LiftAttached(op.Cast<LogicalComparisonJoin>());
      [[fallthrough]];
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
  if ((row_ids_ == RowIds::kMakeOpaque || target.table->source_rows() != nullptr) &&
      std::ranges::any_of(columns, &ColumnIndex::IsVirtualColumn))
    return LiftOpaque(get);
  SourceHandle& handle = handles_.emplace_back(SourceHandle{.op = &get, .target = &target});
  const iceberg::Table& table = target.table->iceberg();
  const string& rows = versions_ == Versions::kDiffer ? table.data_version() : table.metadata().uuid;
  // A reflection serves only the tables of its own reference, even if another's hold the same rows.
  Digest identity = target.reference == home_ ? Digest::Of(rows) : DigestOf(rows, target.reference);
  if (target.delta) identity = target.DeltaIdentity();
  Block block{.sources = {{identity, target.name, &handle}}};
  block.sources[0].has_row_ids = target.table->source_rows() == nullptr;
  block.sources[0].has_no_nulls = [&target](uint64_t key) {
    return !target.delta && target.table->HasNoNulls(static_cast<FieldId>(key));
  };
  for (idx_t i = 0; i < columns.size(); ++i) {
    if (columns[i].IsVirtualColumn()) {
      block.outputs.push_back(algebra::Column({.key = algebra::kRowIdKey}, algebra::BigintType(), "rowid"));
      continue;
    }
    block.outputs.push_back(ColumnOf(*target.table, columns[i].GetPrimaryIndex()));
    handle.bindings[block.outputs.back()->column.key] = ColumnBinding(get.table_index, i);
  }
  // A scan of no columns still has one binding, which nothing reads.
  if (columns.empty()) block.outputs.push_back(algebra::Null(algebra::BooleanType()));
  return block;
}

Block PlanLifter::LiftFilter(LogicalOperator& op) {
  Block block = Lift(*op.children[0]);
  const Scope scope = ScopeOf(*op.children[0], block);
  Exprs conjuncts;
  for (const auto& expression : op.expressions)
    algebra::AddConjuncts(algebra::Factored(expressions_.Lift(*expression, scope)), conjuncts);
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

/// Such a join does something for each left row by itself, so it commutes with the filters and joins on that side.
Block PlanLifter::LiftAttached(LogicalComparisonJoin& join) {
  const bool is_row_by_row =
      IsSubqueryJoin(join.join_type) || join.join_type == JoinType::INNER || join.join_type == JoinType::LEFT;
  if (!is_row_by_row || join.predicate || join.delim_flipped) return LiftOpaque(join);
  Block block = Ungrouped(*join.children[0]);
  Scope scope = ScopeOf(*join.children[0], block);
  Exprs reads;
  for (const unique_ptr<Expression>* input : LeftInputsOf(join)) reads.push_back(expressions_.Lift(**input, scope));
  // DuckDB can correlate only on bare columns.
  const bool is_correlated = join.type == Kind::LOGICAL_DELIM_JOIN;
  if (is_correlated && !std::ranges::all_of(reads, [](const Expr& read) { return read->op == Op::kColumn; }))
    return LiftOpaque(join);

  LogicalOperator& right = *join.children[1];
  ++opaque_depth_;
  const Block subquery = AsSource(right);
  --opaque_depth_;
  const Scope right_scope = ScopeOf(right, subquery);
  algebra::Source source{.name = "a subquery", .unstable = subquery.sources[0].unstable, .is_attached = true};
  Digester identity;
  identity.Add(subquery.sources[0].identity).Add(join.type).Add(join.join_type);
  for (const JoinCondition& condition : join.conditions) {
    const Expr compared = expressions_.Lift(*condition.right, right_scope);
    identity.Add(condition.comparison).Add(compared->digest);
    source.unstable |= compared->unstable;
  }
  source.identity = identity.Finish();

  vector<ColumnBinding> added = join.GetColumnBindings();
  std::erase_if(added, [&](const ColumnBinding& binding) { return scope.contains(binding); });
  const Exprs mark = {algebra::Call("mark", {}, algebra::BooleanType())};
  Block attached =
      ReadSource(right, std::move(source), added, join.join_type == JoinType::MARK ? mark : subquery.outputs);
  handles_.back().join = &join;
  Shift(attached, block.sources.size());
  for (idx_t i = 0; i < added.size(); ++i) scope[added[i]] = attached.outputs[i];
  block.sources.push_back(std::move(attached.sources[0]));
  block.sources.back().left_join_on = {algebra::Call("attached", std::move(reads), algebra::BooleanType())};
  block.outputs = OutputsOf(join, scope);
  return block;
}

Block PlanLifter::Ungrouped(LogicalOperator& op) { return Lift(op).grouping ? AsSource(op) : Lift(op); }

Block PlanLifter::AsSource(LogicalOperator& op) {
  const Block& block = Lift(op);
  return ReadSource(op, {.identity = block.Identity(), .name = "a subquery", .unstable = block.HasUnstableRows()},
                    op.GetColumnBindings(), block.outputs);
}

/// Each column's key is a digest of the expression that `values` has for it.
Block PlanLifter::ReadSource(LogicalOperator& op, algebra::Source source, const vector<ColumnBinding>& bindings,
                             const Exprs& values) {
  SourceHandle& handle = handles_.emplace_back(SourceHandle{.op = &op});
  source.handle = &handle;
  source.is_repeatable = [&op] { return IsRepeatable(op); };
  Block block{.sources = {std::move(source)}};
  for (idx_t i = 0; i < bindings.size(); ++i) {
    const Expr& value = values.at(i);
    // Two calls of random() look alike.
    const uint64_t key = value->digest.low + (value->unstable ? i : 0);
    handle.bindings.try_emplace(key, bindings[i]);
    block.outputs.push_back(algebra::Make({.op = Op::kColumn,
                                           .type = value->type,
                                           .name = string(FirstCodePoints(algebra::ToText(value), kLongestName)),
                                           .column = {.key = key},
                                           .unstable = value->unstable}));
  }
  return block;
}

bool PlanLifter::IsSorted(LogicalOperator& op) {
  const Block& block = Lift(op);
  return !block.grouping &&
         std::ranges::any_of(block.sources, [](const auto& each) { return SourceHandle::Of(each).is_sorted; });
}

Block PlanLifter::LiftOpaque(LogicalOperator& op) {
  if (!HasIdentity(op)) return LiftUnidentified(op);
  if (op.type == Kind::LOGICAL_MATERIALIZED_CTE)
    ctes_[op.Cast<LogicalMaterializedCTE>().table_index] = op.children[0].get();
  LogicalOperator* check = ScalarSubqueryUnder(op);
  std::vector<std::pair<LogicalOperator*, Block>> inputs;
  ++opaque_depth_;
  for (const auto& child : (check != nullptr ? *check : op).children)
    inputs.emplace_back(child.get(), AsSource(*child));
  --opaque_depth_;
  if (IsSymmetric(op))
    std::ranges::stable_sort(inputs, {}, [](const auto& input) { return input.second.sources[0].identity; });

  algebra::Source source{.name = op.GetName()};
  bool is_sorted = op.type == Kind::LOGICAL_ORDER_BY;
  Digester digester;
  Scope scope;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    auto& [child, input] = inputs[i];
    digester.Add(input.sources[0].identity);
    source.unstable |= input.sources[0].unstable;
    is_sorted |= IsSorted(*child);
    Shift(input, i);
    AddToScope(*child, input.outputs, scope);
  }
  const OperatorIdentity identity = Identify(op, JoinConditions(op, scope), scope, expressions_);
  source.identity = digester.Add(identity.rows->digest).Finish();
  source.unstable |= identity.rows->unstable;
  Block block = ReadSource(op, std::move(source), op.GetColumnBindings(), identity.columns);
  handles_.back().is_sorted = is_sorted;
  return block;
}

Block PlanLifter::LiftUnidentified(LogicalOperator& op) {
  if (unidentified_.empty()) unidentified_ = NameOfUnidentified(op);
  const Digest identity = DigestOf(reinterpret_cast<uintptr_t>(&op), expressions_.lifetime());
  return ReadSource(op, {.identity = identity, .name = op.GetName(), .unstable = true}, op.GetColumnBindings(),
                    ColumnsByPosition(op));
}

Block PlanLifter::LiftCteReference(LogicalOperator& op) {
  const auto cte = ctes_.find(op.Cast<LogicalCTERef>().cte_index);
  if (cte == ctes_.end() || Lift(*cte->second).outputs.size() != op.GetColumnBindings().size())
    return LiftUnidentified(op);
  const Block& body = Lift(*cte->second);
  const bool is_sorted = IsSorted(*cte->second);
  Block block =
      ReadSource(op, {.identity = body.Identity(), .name = "a WITH query", .unstable = body.HasUnstableRows()},
                 op.GetColumnBindings(), body.outputs);
  handles_.back().is_sorted = is_sorted;
  return block;
}

void InlineCtes(Binder& binder, unique_ptr<LogicalOperator>& plan) {
  if (!HasCte(*plan)) return;
  Optimizer optimizer(binder, binder.context);
  plan = CTEInlining(optimizer).Optimize(std::move(plan));
}

Expr ColumnOf(const LakeTable& table, idx_t column) {
  const iceberg::Field& field = table.fields()[column];
  return algebra::Column({.key = static_cast<uint64_t>(field.id)}, ToAlgebra(table.types()[column]), field.name);
}

std::vector<unique_ptr<Expression>*> LeftInputsOf(LogicalComparisonJoin& join) {
  std::vector<unique_ptr<Expression>*> inputs;
  for (JoinCondition& condition : join.conditions) inputs.push_back(&condition.left);
  for (unique_ptr<Expression>& column : join.duplicate_eliminated_columns) inputs.push_back(&column);
  return inputs;
}

bool IsOpenable(const LogicalOperator& op) {
  static const std::set<Kind> kKinds = {
      Kind::LOGICAL_PROJECTION, Kind::LOGICAL_FILTER,        Kind::LOGICAL_AGGREGATE_AND_GROUP_BY,
      Kind::LOGICAL_DISTINCT,   Kind::LOGICAL_CROSS_PRODUCT, Kind::LOGICAL_COMPARISON_JOIN,
      Kind::LOGICAL_ANY_JOIN,   Kind::LOGICAL_DELIM_JOIN};
  return kKinds.contains(op.type) || TargetOf(op) != nullptr;
}

void ForEachScan(const LogicalOperator& plan, const std::function<void(const ScanTarget&)>& visit) {
  if (const ScanTarget* target = TargetOf(plan)) visit(*target);
  for (const auto& child : plan.children) ForEachScan(*child, visit);
}

}  // namespace mirrorlake::engine

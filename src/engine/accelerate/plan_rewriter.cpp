#include "engine/accelerate/plan_rewriter.h"

#include <duckdb/optimizer/column_binding_replacer.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_cteref.hpp>
#include <duckdb/planner/operator/logical_materialized_cte.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include "base/scoped_value.h"
#include "engine/accelerate/row_order.h"
#include "engine/accelerate/scan_estimator.h"
#include "engine/expression/lower_expression.h"
#include "engine/plan/lower_block.h"
#include "engine/plan/lower_source.h"
#include "engine/plan/operator_identity.h"

namespace mirrorlake::engine {
namespace {

using algebra::Block;
using Kind = LogicalOperatorType;
using Need = RowOrder::Need;
using Plan = unique_ptr<LogicalOperator>;

/// Whether the operator reads of its inputs only what its expressions name and what it passes on.
bool ReadsOnlyByName(Kind kind) {
  static const std::set<Kind> kKinds = {
      Kind::LOGICAL_PROJECTION, Kind::LOGICAL_FILTER,        Kind::LOGICAL_AGGREGATE_AND_GROUP_BY,
      Kind::LOGICAL_WINDOW,     Kind::LOGICAL_UNNEST,        Kind::LOGICAL_LIMIT,
      Kind::LOGICAL_ORDER_BY,   Kind::LOGICAL_CROSS_PRODUCT, Kind::LOGICAL_COMPARISON_JOIN,
      Kind::LOGICAL_ANY_JOIN,   Kind::LOGICAL_DELIM_JOIN,    Kind::LOGICAL_ASOF_JOIN};
  return kKinds.contains(kind);
}

/// Adds the columns that `op` reads to give those of its own that are `needed`, and so on down.
void AddNeeded(LogicalOperator& op, column_binding_set_t& needed) {
  const auto add = [&](unique_ptr<Expression>* expression) {
    ExpressionIterator::VisitExpression<BoundColumnRefExpression>(
        **expression, [&](const BoundColumnRefExpression& column) { needed.insert(column.binding); });
  };
  if (op.type == Kind::LOGICAL_PROJECTION) {
    for (idx_t i = 0; i < op.expressions.size(); ++i) {
      if (needed.contains(ColumnBinding(op.Cast<LogicalProjection>().table_index, i))) add(&op.expressions[i]);
    }
  } else {
    LogicalOperatorVisitor::EnumerateExpressions(op, add);
  }
  for (const Plan& child : op.children) {
    if (!ReadsOnlyByName(op.type)) std::ranges::copy(child->GetColumnBindings(), std::inserter(needed, needed.end()));
    AddNeeded(*child, needed);
  }
}

/// Whether a join asks only if there is a partner.
bool OnlyTests(const LogicalJoin& join) {
  return join.join_type == JoinType::MARK || join.join_type == JoinType::SEMI || join.join_type == JoinType::ANTI;
}

bool PicksOneRow(ClientContext& context, const LogicalJoin& join) {
  return join.join_type == JoinType::SINGLE &&
         SettingOf(context, "scalar_subquery_error_on_multiple_rows") == Value::BOOLEAN(false);
}

bool ReadsSubquery(const Prospect* prospect) { return prospect->reflection().materialization.signature.reads_subquery; }

bool HasUnstablePart(Block& block) {
  bool found = false;
  block.ForEachExpr([&](const Expr& expr) { found |= expr->unstable; });
  return found;
}

bool MayFailOnLostRows(Block query, const Usable& usable) {
  const auto has_losses = [](const auto& change) { return change.second.delta.has_losses; };
  bool computes = false;
  query.having.clear();
  query.ForEachExpr([&](const Expr& expr) {
    for (const Op op : {Op::kCall, Op::kCast}) algebra::ForEach(op, expr, [&](const Expr&) { computes = true; });
  });
  return computes && std::ranges::any_of(usable.materialized.changes, has_losses);
}

class PlanRewriter {
 public:
  /// With `survey`, it leaves the plan as it is, and adds there the blocks that it tries.
  PlanRewriter(Binder& binder, Plan& root, std::span<Prospect* const> prospects, PlanLifter& lifter,
               std::vector<advisor::QueryBlock>* survey = nullptr)
      : binder_(binder),
        root_(root),
        candidates_(prospects.begin(), prospects.end()),
        has_subqueries_(std::ranges::any_of(prospects, ReadsSubquery)),
        lifter_(lifter),
        survey_(survey) {}

  void Run(RowOrder order) {
    std::ranges::copy(root_->GetColumnBindings(), std::inserter(needed_, needed_.end()));
    AddNeeded(*root_, needed_);
    Visit(root_, order);
  }

 private:
  void Visit(Plan& plan, RowOrder order) {
    if (order.need == Need::kFixed) Note("the query depends on the order of its table's rows");
    const bool may_match = order.need != Need::kFixed && MayEndBlock(*plan);
    Block block = may_match ? NeededBlock(*plan) : Block();
    // Moving a call of random() across a join or a grouping would change how often it runs.
    if (!may_match || HasUnstablePart(block)) {
      VisitInputs(*plan, order);
      return;
    }
    const LogicalOperator* top = plan.get();
    const std::optional<Block> groups = order.ignores_repeats && !block.grouping ? Distinct(block) : std::nullopt;
    std::optional<Block> replacement =
        groups ? Choose(*groups, {.need = Need::kNone}, std::nullopt, /*only_groups=*/true) : std::nullopt;
    if (!replacement) replacement = Choose(block, order, TopOf(*plan, order));
    if (survey_ != nullptr && !WouldShow(block, block, order))
      survey_->push_back({groups.value_or(block), TopOf(*plan, order), replacement, within_});
    if (replacement) {
      block = *std::move(replacement);
      if (survey_ == nullptr) Replace(plan, block);
    }
    const RowOrder below = OrderBelow(block, order);
    for (const algebra::Source& source : block.sources) {
      const SourceHandle& handle = SourceHandle::Of(source);
      if (!source.IsSubquery()) continue;
      if (handle.op == top) {
        VisitInputs(*handle.op, order);
      } else {
        RowOrder wanted = below;
        wanted.ignores_repeats = handle.join != nullptr && OnlyTests(*handle.join);
        if (wanted.ignores_repeats) wanted.need = Need::kNone;
        if (handle.join != nullptr && PicksOneRow(binder_.context, *handle.join)) wanted = {Need::kFixed};
        const ScopedValue within(within_, source.handle);
        Visit(OwnerOf(*handle.op, plan), wanted);
      }
    }
  }

  /// An operator that the algebra cannot open is worth lifting only if some reflection holds the like.
  bool MayEndBlock(const LogicalOperator& op) const { return IsOpenable(op) || (has_subqueries_ && HasIdentity(op)); }

  void VisitInputs(LogicalOperator& op, RowOrder order) {
    if (op.type == Kind::LOGICAL_CTE_REF) {
      Need& need = cte_needs_[op.Cast<LogicalCTERef>().cte_index];
      need = std::max(need, order.need);
    } else if (op.type == Kind::LOGICAL_MATERIALIZED_CTE) {
      Visit(op.children[1], order);
      Visit(op.children[0], {cte_needs_[op.Cast<LogicalMaterializedCTE>().table_index]});
    } else if (LogicalOperator* check = ScalarSubqueryUnder(op); check != nullptr && order.need != Need::kFixed) {
      Visit(check->children[0], {Need::kNone});
    } else {
      for (Plan& child : op.children) Visit(child, OrderBelow(op, order));
    }
  }

  /// With NULL for each output that nothing reads.
  Block NeededBlock(LogicalOperator& op) {
    Block block = lifter_.Lift(op);
    const vector<ColumnBinding> bindings = op.GetColumnBindings();
    for (idx_t i = 0; i < bindings.size(); ++i) {
      if (!needed_.contains(bindings[i])) block.outputs[i] = algebra::Null(block.outputs[i]->type);
    }
    return block;
  }

  static std::optional<rewrite::TopRows> TopOf(LogicalOperator& op, RowOrder order) {
    if (!order.top_by) return std::nullopt;
    const vector<ColumnBinding> bindings = op.GetColumnBindings();
    const auto key = std::ranges::find(bindings, *order.top_by);
    if (key == bindings.end()) return std::nullopt;
    return rewrite::TopRows{static_cast<std::size_t>(key - bindings.begin()), static_cast<double>(order.limit)};
  }

  /// The block's distinct rows, which an aggregation reflection may have.
  static std::optional<Block> Distinct(Block block) {
    // The constant keeps no rows from becoming one.
    block.grouping = algebra::Grouping{.keys = {algebra::True()}};
    for (Expr& output : block.outputs) {
      if (output->op == Op::kConstant) continue;
      if (!output->type->equal_means_same) return std::nullopt;
      block.grouping->keys.push_back(output);
      output = algebra::GroupKey(block.grouping->keys.size() - 1, output);
    }
    return block;
  }

  std::optional<Block> Choose(const Block& block, RowOrder order, std::optional<rewrite::TopRows> top,
                              bool only_groups = false) {
    const auto objection = [&](const rewrite::Candidate& candidate, const Block& replacement) -> const char* {
      const Usable& usable = static_cast<const Prospect&>(candidate).usable();
      const bool is_compensated = replacement.sources[0].parts != nullptr;
      if (only_groups && !usable.anchor->block().grouping) return "";
      const StatementState& statement = CurrentStatement(binder_.context);
      if (statement.build != nullptr && is_compensated && usable.IsBehind()) return "";
      if (!statement.engine.empty() && is_compensated && usable.IsBehind())
        return "it is behind, and Spark reads no changes";
      if (is_compensated && !binder_.context.transaction.IsAutoCommit() && MayFailOnLostRows(block, usable))
        return "it is behind, and in a transaction a query cannot be run again if it fails on a deleted row";
      const bool is_in_order = block.sources.size() == 1 && usable.keeps_order && !is_compensated;
      return !is_in_order && WouldShow(block, replacement, order)
                 ? "its rows are in another order, which would show without an ORDER BY"
                 : nullptr;
    };
    DuckEvaluator evaluator(binder_.context, lifter_.expressions());
    ScanEstimator estimator(binder_.context);
    std::optional<Block> chosen = rewrite::Choose(
        block, {evaluator, estimator, candidates_, objection, top, CurrentStatement(binder_.context).wants_verdicts});
    for (idx_t i = 0; chosen && i < block.outputs.size(); ++i)
      chosen->outputs[i] = algebra::Cast(chosen->outputs[i], block.outputs[i]->type);
    return chosen;
  }

  void Replace(Plan& plan, const Block& block) {
    const vector<ColumnBinding> old_bindings = plan->GetColumnBindings();
    const bool was_projection = plan->type == Kind::LOGICAL_PROJECTION;
    Plan lowered = LowerBlock(binder_, block, plan);
    replaced_.push_back(std::exchange(plan, std::move(lowered)));
    idx_t& table_index = plan->Cast<LogicalProjection>().table_index;
    if (was_projection) {
      table_index = old_bindings[0].table_index;
      return;
    }
    ColumnBindingReplacer replacer;
    replacer.stop_operator = plan.get();
    for (idx_t i = 0; i < old_bindings.size(); ++i)
      replacer.replacement_bindings.emplace_back(old_bindings[i], ColumnBinding(table_index, i));
    replacer.VisitOperator(*root_);
  }

  void Note(const char* reason) {
    const bool explains = CurrentStatement(binder_.context).wants_verdicts;
    for (rewrite::Candidate* candidate : candidates_) {
      if (explains) candidate->verdict.Raise(rewrite::Outcome::kConsidered, reason);
      if (candidate->verdict.why_untried == nullptr) candidate->verdict.why_untried = reason;
    }
  }

  Binder& binder_;
  Plan& root_;
  std::vector<rewrite::Candidate*> candidates_;
  bool has_subqueries_;
  PlanLifter& lifter_;
  std::vector<advisor::QueryBlock>* survey_;
  const void* within_ = nullptr;
  column_binding_set_t needed_;
  std::map<idx_t, Need> cte_needs_;
  /// Lifted expressions still point into these.
  std::vector<Plan> replaced_;
};

}  // namespace

void RewritePlan(Binder& binder, Plan& plan, std::span<Prospect* const> prospects, RowOrder order) {
  PlanLifter lifter(binder.context, Lifetime::kQuery);
  PlanRewriter(binder, plan, prospects, lifter).Run(order);
}

std::vector<advisor::QueryBlock> SurveyPlan(Binder& binder, Plan& plan, std::span<Prospect* const> prospects,
                                            PlanLifter& lifter) {
  std::vector<advisor::QueryBlock> blocks;
  PlanRewriter(binder, plan, prospects, lifter, &blocks).Run({});
  return blocks;
}

}  // namespace mirrorlake::engine

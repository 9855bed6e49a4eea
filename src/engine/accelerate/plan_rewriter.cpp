#include "engine/accelerate/plan_rewriter.h"

#include <duckdb/optimizer/column_binding_replacer.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_cteref.hpp>
#include <duckdb/planner/operator/logical_materialized_cte.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include "engine/accelerate/row_order.h"
#include "engine/accelerate/scan_estimator.h"
#include "engine/expression/lower_expression.h"
#include "engine/plan/lower_block.h"
#include "engine/plan/operator_identity.h"
#include "rewrite/pairing.h"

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

bool ReadsSubquery(const Prospect& prospect) {
  return prospect.usable &&
         std::ranges::any_of(prospect.usable->materialized.definition.sources,
                             [](const algebra::Source& source) { return SourceHandle::Of(source).target == nullptr; });
}

bool HasUnstablePart(Block& block) {
  bool found = false;
  block.ForEachExpr([&](const Expr& expr) { found |= expr->unstable; });
  return found;
}

bool IsOneRow(const Block& block) {
  return block.grouping && block.grouping->keys.empty() && block.grouping->sets.empty();
}

/// Whether the materialization can stand in for some of the block's sources without its order of rows showing.
bool SuitsOrder(const Usable& usable, const Block& block, RowOrder order) {
  const bool is_sorted = !block.grouping && std::ranges::any_of(block.sources, [](const algebra::Source& source) {
    return SourceHandle::Of(source).is_sorted && !source.unstable;
  });
  if (order.need == Need::kNone || IsOneRow(block) || (order.need == Need::kIfSorted && !is_sorted)) return true;
  if (block.sources.size() > 1) return false;
  if (usable.anchor->keeps_order()) return true;
  const bool has_subtotals = block.grouping && !block.grouping->sets.empty();
  return !is_sorted && !has_subtotals && static_cast<idx_t>(usable.target.table->iceberg().rows()) <= order.limit;
}

class PlanRewriter {
 public:
  PlanRewriter(Binder& binder, Plan& root, std::span<Prospect> prospects)
      : binder_(binder), root_(root), prospects_(prospects), lifter_(binder.context, Lifetime::kQuery) {}

  void Run() {
    std::ranges::copy(root_->GetColumnBindings(), std::inserter(needed_, needed_.end()));
    AddNeeded(*root_, needed_);
    Visit(root_, {});
  }

 private:
  void Visit(Plan& plan, RowOrder order) {
    if (order.need == Need::kFixed) Note("the query depends on the order of its table's rows");
    if (order.need == Need::kFixed || !MayEndBlock(*plan)) return VisitInputs(*plan, order);
    Block block = NeededBlock(*plan);
    // Moving a call of random() across a join or a grouping would change how often it runs.
    if (HasUnstablePart(block)) return VisitInputs(*plan, order);
    const LogicalOperator* top = plan.get();
    if (std::optional<Block> replacement = Choose(block, order)) {
      block = *std::move(replacement);
      Replace(plan, block);
    }
    const bool keeps_need = !block.grouping || (order.need == Need::kKept && !IsOneRow(block));
    const bool is_one_to_one = block.sources.size() == 1 && !block.grouping;
    const RowOrder below{keeps_need ? order.need : Need::kNone, is_one_to_one ? order.limit : 0};
    for (const algebra::Source& source : block.sources) {
      const SourceHandle& handle = SourceHandle::Of(source);
      if (handle.target != nullptr) continue;
      if (handle.op == top) {
        VisitInputs(*handle.op, order);
      } else {
        Visit(OwnerOf(*handle.op, plan), below);
      }
    }
  }

  /// An operator that the algebra cannot open is worth lifting only if some reflection holds the like.
  bool MayEndBlock(const LogicalOperator& op) const {
    return IsOpenable(op) || (HasIdentity(op) && std::ranges::any_of(prospects_, ReadsSubquery));
  }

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

  std::optional<Block> Choose(const Block& block, RowOrder order) {
    std::vector<rewrite::Candidate> candidates;
    for (Prospect& prospect : prospects_) {
      if (!prospect.usable) continue;
      if (SuitsOrder(*prospect.usable, block, order)) {
        candidates.push_back({&prospect.usable->materialized, &prospect.verdict});
      } else if (!rewrite::PairSources(prospect.usable->materialized.definition, block).empty()) {
        prospect.verdict.Raise(rewrite::Outcome::kConsidered,
                               "its rows are in another order, which would show without an ORDER BY");
      }
    }
    DuckEvaluator evaluator(binder_.context, lifter_.expressions());
    ScanEstimator estimator(binder_.context);
    std::optional<Block> chosen = rewrite::Choose(block, candidates, evaluator, estimator);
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
    for (Prospect& prospect : prospects_) prospect.verdict.Raise(rewrite::Outcome::kConsidered, reason);
  }

  Binder& binder_;
  Plan& root_;
  std::span<Prospect> prospects_;
  PlanLifter lifter_;
  column_binding_set_t needed_;
  std::map<idx_t, Need> cte_needs_;
  /// Lifted expressions still point into these.
  std::vector<Plan> replaced_;
};

}  // namespace

void RewritePlan(Binder& binder, Plan& plan, std::span<Prospect> prospects) {
  PlanRewriter(binder, plan, prospects).Run();
}

}  // namespace mirrorlake::engine

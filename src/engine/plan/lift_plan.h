#pragma once

#include <duckdb/planner/operator/logical_comparison_join.hpp>

#include "algebra/block.h"
#include "engine/expression/lift_expression.h"
#include "engine/scan/lake_scan.h"

namespace mirrorlake::engine {

/// Views that each use a column twice can double its expression at every level.
inline constexpr std::size_t kLargestExpression = 20'000;

/// The handle of a block's source.
struct SourceHandle {
  /// Null for what is in no plan yet, as a materialization is.
  LogicalOperator* op = nullptr;
  std::map<uint64_t, ColumnBinding> bindings;  ///< By column key.
  /// For an attached source, its join, of which `op` is the right input.
  LogicalComparisonJoin* join = nullptr;
  /// Set if the source is a table, whose columns' keys are their field ids.
  const ScanTarget* target = nullptr;
  ColumnDataCollection* rows = nullptr;  ///< Set if it is these.
  bool is_sorted = false;                ///< An ORDER BY within it gives its rows an order that users count on.

  static const SourceHandle& Of(const algebra::Source& source) {
    static const SourceHandle kNone;
    return source.handle != nullptr ? *static_cast<const SourceHandle*>(source.handle) : kNone;
  }
};

/// No materialization has them, so for matching, a scan that reads them is like nothing else.
enum class RowIds : uint8_t { kMakeOpaque, kAreColumns };

/// Whether two data versions of a table are different sources.
enum class Versions : uint8_t { kDiffer, kAreAlike };

/// Turns a bound plan that is not yet optimized into blocks. Queries and anchors go through this same code, which is
/// why they match. The blocks point into the plan and into this object.
class PlanLifter {
 public:
  PlanLifter(ClientContext& context, Lifetime lifetime, RowIds row_ids = RowIds::kMakeOpaque,
             Versions versions = Versions::kDiffer)
      : home_(SessionState::Of(context).reference),
        row_ids_(row_ids),
        versions_(versions),
        expressions_(context, lifetime) {}

  /// The largest block that ends at `op`, with one output for each of its column bindings. If the algebra cannot open
  /// the operator, that is a block whose one source is the operator itself.
  const algebra::Block& Lift(LogicalOperator& op);

  ExpressionLifter& expressions() { return expressions_; }
  /// Whether an anchor's ORDER BY was left out of its block.
  bool dropped_order() const { return dropped_order_; }
  /// The first thing met that can never be known to hold the same rows twice, if any.
  const string& unidentified() const { return unidentified_; }

 private:
  using Block = algebra::Block;

  Block LiftOperator(LogicalOperator& op);
  Block LiftTable(LogicalGet& get, const ScanTarget& target);
  Block LiftFilter(LogicalOperator& op);
  Block LiftAggregate(LogicalOperator& op);
  Block LiftDistinct(LogicalOperator& op);
  Block LiftJoin(LogicalOperator& op, JoinType type);
  Block LiftAttached(LogicalComparisonJoin& join);
  Block LiftOpaque(LogicalOperator& op);
  Block LiftUnidentified(LogicalOperator& op);
  Block LiftCteReference(LogicalOperator& op);
  /// The operator's block if it does not group, or else one that reads it as a source.
  Block Ungrouped(LogicalOperator& op);
  Block AsSource(LogicalOperator& op);
  Block ReadSource(LogicalOperator& op, algebra::Source source, const vector<ColumnBinding>& bindings,
                   const Exprs& values);
  bool IsSorted(LogicalOperator& op);
  Exprs JoinConditions(LogicalOperator& op, const Scope& scope);

  string home_;  ///< The reference in use.
  RowIds row_ids_;
  Versions versions_;
  ExpressionLifter expressions_;
  std::map<const LogicalOperator*, Block> blocks_;
  std::deque<SourceHandle> handles_;
  std::map<idx_t, LogicalOperator*> ctes_;
  int opaque_depth_ = 0;
  bool dropped_order_ = false;
  string unidentified_;
};

/// Opens the common table expressions that DuckDB's optimizer would, so that blocks reach through them.
void InlineCtes(Binder& binder, unique_ptr<LogicalOperator>& plan);

/// Of a table that is source 0.
Expr ColumnOf(const LakeTable& table, idx_t column);

/// The expressions through which a join reads its left input.
std::vector<unique_ptr<Expression>*> LeftInputsOf(LogicalComparisonJoin& join);

/// Whether operators of this kind can be part of a block, rather than one of its sources.
bool IsOpenable(const LogicalOperator& op);

/// Calls `visit` with the target of each scan of the lake in a plan.
void ForEachScan(const LogicalOperator& plan, const std::function<void(const ScanTarget&)>& visit);

}  // namespace mirrorlake::engine

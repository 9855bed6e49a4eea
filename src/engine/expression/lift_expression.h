#pragma once

#include <duckdb/planner/column_binding_map.hpp>

#include <deque>
#include <set>

#include "engine/expression/types.h"

namespace mirrorlake::engine {

/// What each column that an operator reads stands for.
using Scope = column_binding_map_t<Expr>;

/// A query is lifted for this moment, so `now()` is a constant. An anchor is lifted for as long as it is stored.
enum class Lifetime : uint8_t { kQuery, kAnchor };

/// Whether an aggregate's value may depend on the order in which rows reach it.
bool DependsOnOrder(const string& aggregate);
bool DependsOnOrder(const BoundAggregateExpression& aggregate);
/// False for an ORDER BY that is absent, or has only constants.
bool Sorts(const vector<BoundOrderByNode>& keys);

/// Turns DuckDB's bound expressions into the algebra's, folding constants. The results point into the originals and
/// into this object, which must both outlive them.
class ExpressionLifter {
 public:
  ExpressionLifter(ClientContext& context, Lifetime lifetime) : context_(context), lifetime_(lifetime) {}

  Expr Lift(const Expression& expression, const Scope& scope);
  Expr Constant(Value value);

  Lifetime lifetime() const { return lifetime_; }
  /// Of all that was lifted so far.
  const std::set<string>& unstable_functions() const { return unstable_functions_; }
  bool reads_date() const { return reads_date_; }
  bool reads_time_zone() const { return reads_time_zone_; }

 private:
  bool IsUnstable(const BoundFunctionExpression& call);
  bool HasUnstableCall(const Expression& expression);
  Exprs LiftChildren(const Expression& expression, const Scope& scope);
  Expr LiftCall(const BoundFunctionExpression& call, const Scope& scope);
  Expr LiftAggregate(const BoundAggregateExpression& aggregate, const Scope& scope);
  Expr LiftOperator(const Expression& expression, const Scope& scope);
  Expr Make(const Expression& expression, algebra::Node node);

  ClientContext& context_;
  Lifetime lifetime_;
  std::deque<Value> constants_;
  std::set<string> unstable_functions_;
  bool reads_date_ = false;
  bool reads_time_zone_ = false;
};

/// `left comparison right`, for the six comparisons and the two of DISTINCT FROM.
Expr Comparison(ExpressionType comparison, const Expr& left, const Expr& right);

}  // namespace mirrorlake::engine

#pragma once

#include <map>

#include "catalog/content.h"
#include "catalog/reflection.h"
#include "engine/plan/lift_plan.h"

namespace duckdb {
class Optimizer;
}

namespace mirrorlake::engine {

/// The query whose result a reflection stores.
string DefinitionQuery(const catalog::Content& dataset, const catalog::ReflectionDefinition& definition);

/// Opens the common table expressions that DuckDB's optimizer would, so that blocks reach through them.
void InlineCtes(Binder& binder, unique_ptr<LogicalOperator>& plan);

/// A reflection's definition, bound as a query would be bound now.
class Anchor {
 public:
  Anchor(ClientContext& context, const catalog::Content& dataset, const catalog::ReflectionDefinition& definition);

  const algebra::Block& block() const { return block_; }
  /// Equal for two anchors only if they have the same rows. See `catalog::Materialization`.
  const string& fingerprint() const { return fingerprint_; }
  const std::map<string, string>& inputs() const { return inputs_; }
  /// Whether the rows are those of its one source, in that source's order.
  bool keeps_order() const { return keeps_order_; }
  PlanLifter& lifter() { return lifter_; }

 private:
  unique_ptr<LogicalOperator> plan_;
  PlanLifter lifter_;
  algebra::Block block_;
  std::map<string, string> inputs_;
  string fingerprint_;
  bool keeps_order_ = false;
};

}  // namespace mirrorlake::engine

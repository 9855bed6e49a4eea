#pragma once

#include <map>

#include "engine/catalog/entries.h"
#include "engine/plan/lift_plan.h"

namespace mirrorlake::engine {

/// The query whose result a reflection stores. `dataset` is an item of FROM.
string DefinitionQuery(const string& dataset, const catalog::ReflectionDefinition& definition);

/// A reflection's definition, bound as a query would be bound now.
class Anchor {
 public:
  Anchor(ClientContext& context, const catalog::Content& dataset, const catalog::ReflectionDefinition& definition);
  Anchor(ClientContext& context, const string& dataset, const catalog::ReflectionDefinition& definition);
  Anchor(ClientContext& context, unique_ptr<SQLStatement> query, bool is_stored_in_order);

  const algebra::Block& block() const { return block_; }
  /// Equal for two anchors only if they have the same rows. See `catalog::Materialization`.
  const string& fingerprint() const { return fingerprint_; }
  /// Empty if it reads a table at two versions.
  string Shape();
  const std::map<string, string>& inputs() const { return inputs_; }
  /// By the same keys.
  const std::map<string, const ScanTarget*>& tables() const { return tables_; }
  /// Throws if a file that it has read has changed since it was bound.
  void CheckUnchanged() const;
  /// The reference that was in use.
  const string& home() const { return home_; }
  /// Whether the rows are those of its one source, in that source's order.
  bool keeps_order() const { return keeps_order_; }
  /// Whether binding it again may give another result, though its reference has not changed.
  bool is_transient() const { return is_transient_; }
  PlanLifter& lifter() { return lifter_; }
  /// For building other plans out of its parts.
  Binder& binder() { return *binder_; }
  const vector<string>& names() const { return names_; }

 private:
  shared_ptr<Binder> binder_;
  unique_ptr<LogicalOperator> plan_;
  vector<string> names_;
  PlanLifter lifter_;
  algebra::Block block_;
  std::map<string, string> inputs_;
  std::map<string, const ScanTarget*> tables_;
  string home_;
  bool reads_two_versions_ = false;
  string fingerprint_;
  bool keeps_order_ = false;
  bool is_transient_ = false;
};

}  // namespace mirrorlake::engine

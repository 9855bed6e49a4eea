#include "engine/accelerate/accelerator.h"

#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/operator/logical_create_table.hpp>
#include <duckdb/planner/operator/logical_explain.hpp>
#include <duckdb/planner/planner_extension.hpp>

#include "base/scoped_value.h"
#include "engine/accelerate/plan_rewriter.h"
#include "engine/accelerate/settings.h"
#include "engine/catalog/lake_catalog.h"
#include "engine/catalog/lake_transaction.h"
#include "engine/offload/offload.h"
#include "engine/plan/read_stand_ins.h"
#include "engine/plan/scan_filters.h"

namespace mirrorlake::engine {
namespace {

using Kind = LogicalOperatorType;
using Plan = unique_ptr<LogicalOperator>;
using rewrite::Outcome;

void AddOnce(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::find(names, name) == names.end()) names.push_back(name);
}

bool IsOnlyExplained(const LogicalOperator& plan) {
  return plan.type == Kind::LOGICAL_EXPLAIN && plan.Cast<LogicalExplain>().explain_type != ExplainType::EXPLAIN_ANALYZE;
}

bool Writes(const LogicalOperator& plan) {
  static const std::set<Kind> kKinds = {Kind::LOGICAL_CREATE_TABLE, Kind::LOGICAL_INSERT, Kind::LOGICAL_UPDATE,
                                        Kind::LOGICAL_DELETE, Kind::LOGICAL_MERGE_INTO};
  return kKinds.contains(plan.type) ||
         std::ranges::any_of(plan.children, [](const Plan& child) { return Writes(*child); });
}

bool IsWhole(const Plan& plan) { return plan && std::ranges::all_of(plan->children, IsWhole); }

void CheckLayoutApplies(const LogicalOperator& plan, const StatementState& statement) {
  if (plan.type != Kind::LOGICAL_CREATE_TABLE || statement.layout.KeepsRowOrder()) return;
  Catalog& owner = plan.Cast<LogicalCreateTable>().schema.catalog;
  const string& catalog = owner.GetName();
  if (owner.GetCatalogType() != kStorageType)
    throw BinderException("PARTITION BY, LOCALSORT BY and LAYOUT BY are for the lake's tables, not for %s",
                          catalog == TEMP_CATALOG ? "temporary tables" : "those of " + catalog);
}

void Record(Prospect& prospect, const string& reference, bool is_executed, StatementState& statement) {
  constexpr std::size_t kMostUntriedInProfile = 20;
  constexpr std::array kOutcomes = {"CONSIDERED", "CONSIDERED", "MATCHED", "CHOSEN"};
  rewrite::Verdict& verdict = prospect.verdict;
  if (is_executed && verdict.outcome != Outcome::kIndexedOut) {
    statement.uses[prospect.reflection().id] = {1, verdict.outcome >= Outcome::kMatched ? 1 : 0,
                                                verdict.outcome == Outcome::kChosen ? 1 : 0};
    statement.starflake |= verdict.is_starflake;
    statement.compensated |= verdict.is_compensated;
    if (verdict.is_stale) statement.staleness_ms = std::max(statement.staleness_ms, prospect.staleness_ms());
  }
  std::vector<catalog::Profile::Verdict>& verdicts = statement.profile.verdicts;
  if (!statement.wants_verdicts && verdict.outcome == Outcome::kIndexedOut && verdicts.size() >= kMostUntriedInProfile)
    return;
  const char* otherwise = prospect.objection();
  if (otherwise == nullptr && !statement.wants_verdicts) otherwise = verdict.why_untried;
  if (otherwise == nullptr) otherwise = "no part of the query reads the rows that it is made from";
  verdict.Raise(Outcome::kConsidered, otherwise);
  const catalog::Reflection& reflection = prospect.reflection();
  verdicts.push_back({reflection.id, reflection.name, reference, reflection.dataset_key,
                      kOutcomes.at(static_cast<std::size_t>(verdict.outcome)), std::move(verdict.reason),
                      verdict.is_starflake});
}

/// With the reflections of the reference in use.
void Accelerate(Binder& binder, Plan& plan, StatementState& statement) {
  const string& reference = SessionState::Of(binder.context).reference;
  std::vector<Prospect> prospects = FindProspects(binder.context, *plan);
  if (prospects.empty()) return;
  ApplyHints(binder.context, prospects);
  std::vector<Prospect*> tried;
  const bool writes = Writes(*plan);
  for (Prospect& prospect : prospects) {
    // Old data must not outlast the time for which it was accepted.
    prospect.may_be_stale &= !writes;
    // Unchecked rows must not outlive the reflection that vouches for them.
    if (prospect.objection() == nullptr && (statement.build == nullptr || !prospect.reflection().definition.trusted))
      tried.push_back(&prospect);
  }
  if (!tried.empty()) {
    InlineCtes(binder, plan);
    const bool keeps_order = statement.build != nullptr && statement.build->keeps_order;
    RewritePlan(binder, plan, tried, {keeps_order ? RowOrder::Need::kKept : RowOrder::Need::kIfSorted});
  }
  for (Prospect& prospect : prospects) Record(prospect, reference, !IsOnlyExplained(*plan), statement);
}

/// A query never fails because of a reflection or a layout: it runs as far as it was rewritten, and its job says why.
void BypassingFailure(const char* what, const Plan& plan, StatementState& statement, const auto& work) {
  try {
    work();
  } catch (const std::exception& failure) {
    const ErrorData error(failure);
    if (!IsWhole(plan) || error.Type() == ExceptionType::INTERRUPT || IsStrict()) throw;
    statement.acceleration_note = std::format("{} were passed over: {}", what, error.RawMessage());
  }
}

void UseReflections(Binder& binder, Plan& plan, const std::vector<string>& references, StatementState& statement) {
  BypassingFailure("Reflections", plan, statement, [&] {
    for (const string& reference : references) {
      const ScopedValue in_use(SessionState::Of(binder.context).reference, reference);
      Accelerate(binder, plan, statement);
    }
  });
}

void UseLayouts(Binder& binder, Plan& plan, StatementState& statement) {
  bool has_layout = false;
  ForEachScan(*plan,
              [&](const ScanTarget& scan) { has_layout |= scan.table->iceberg().metadata().LayoutFile() != nullptr; });
  if (!has_layout) return;
  BypassingFailure("Layouts", plan, statement, [&] {
    InlineCtes(binder, plan);
    AttachLayoutFilters(binder.context, *plan);
  });
}

void BeforeOptimizing(OptimizerExtensionInput& input, Plan& plan) {
  StatementState& statement = CurrentStatement(input.context);
  CheckLayoutApplies(*plan, statement);
  // A prepared statement is bound again when it is executed.
  if (plan->type == Kind::LOGICAL_PREPARE) return;
  // Each table is served by its own reference's reflections. The session's come first, as their views may span others.
  std::vector<string> references = {SessionState::Of(input.context).reference};
  bool reads_lake = false;
  ForEachScan(*plan, [&](const ScanTarget& scan) {
    reads_lake = true;
    if (!scan.reference.empty()) AddOnce(references, scan.reference);
    AddOnce(statement.datasets, scan.name);
  });
  if (reads_lake && statement.may_use_reflections) UseReflections(input.optimizer.binder, plan, references, statement);
  UseLayouts(input.optimizer.binder, plan, statement);
  ForEachScan(*plan, [&, is_run = !IsOnlyExplained(*plan)](const ScanTarget& scan) {
    if (is_run && !scan.delta && scan.table->source_rows() == nullptr)
      statement.unscanned_rows[scan.table->iceberg().data_version()] = scan.table->iceberg().stored_rows();
    if (statement.is_last) ++statement.scans_to_come[scan.table->iceberg().data_version()];
    if (is_run && !scan.materialization_id.empty()) AddOnce(statement.reflections, scan.name);
  });
  if (reads_lake && !statement.engine.empty()) Offload(input.optimizer.binder, plan);
  ReadStandIns(input.optimizer.binder, plan);
}

void AfterBinding(PlannerExtensionInput& input, BoundStatement& bound) {
  const bool is_optimized = ClientConfig::GetConfig(input.context).enable_optimizer &&
                            !Optimizer::OptimizerDisabled(input.context, OptimizerType::EXTENSION);
  if (!is_optimized && bound.plan) ReadStandIns(input.binder, bound.plan);
}

}  // namespace

bool IsStrict() {
  static const bool kIsStrict =
      std::getenv("MIRRORLAKE_STRICT") != nullptr;  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  return kIsStrict;
}

void RegisterAccelerator(DBConfig& config) {
  RegisterSettings(config);
  OptimizerExtension pass;
  pass.pre_optimize_function = BeforeOptimizing;
  OptimizerExtension::Register(config, std::move(pass));
  PlannerExtension::Register(config, {AfterBinding});
}

}  // namespace mirrorlake::engine

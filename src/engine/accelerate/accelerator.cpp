#include "engine/accelerate/accelerator.h"

#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/operator/logical_create_table.hpp>
#include <duckdb/planner/operator/logical_explain.hpp>

#include "engine/accelerate/plan_rewriter.h"
#include "engine/catalog/lake_transaction.h"

namespace mirrorlake::engine {
namespace {

using Kind = LogicalOperatorType;
using Plan = unique_ptr<LogicalOperator>;

constexpr const char* kSetting = "use_reflections";

bool UsesReflections(ClientContext& context) {
  Value value;
  context.TryGetCurrentSetting(kSetting, value);
  return value.IsNull() || BooleanValue::Get(value);
}

void AddOnce(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::find(names, name) == names.end()) names.push_back(name);
}

void CheckLayoutApplies(const LogicalOperator& plan, const StatementState& statement) {
  if (plan.type != Kind::LOGICAL_CREATE_TABLE || statement.layout.KeepsRowOrder()) return;
  const string& catalog = plan.Cast<LogicalCreateTable>().schema.catalog.GetName();
  if (catalog != kCatalogName)
    throw BinderException("PARTITION BY and LOCALSORT BY are for the lake's tables, not those of %s", catalog);
}

void Accelerate(Binder& binder, Plan& plan, const std::map<string, string>& tables, StatementState& statement) {
  std::vector<Prospect> prospects = FindProspects(binder.context, tables);
  const char* last_word = "no part of the query reads just what it holds";
  if (!UsesReflections(binder.context)) {
    last_word = "use_reflections is off";
  } else if (std::ranges::any_of(prospects, [](const Prospect& each) { return each.usable != nullptr; })) {
    InlineCtes(binder, plan);
    RewritePlan(binder, plan, prospects);
  }
  if (!statement.wants_verdicts) return;
  for (Prospect& prospect : prospects) {
    prospect.verdict.Raise(rewrite::Outcome::kConsidered, last_word);
    statement.verdicts.push_back({std::move(prospect.name), std::move(prospect.verdict)});
  }
}

/// A query never fails because of a reflection: it runs as far as it was rewritten, and its job says why.
void AccelerateOrNote(Binder& binder, Plan& plan, const std::map<string, string>& tables, StatementState& statement) {
  try {
    Accelerate(binder, plan, tables, statement);
  } catch (const std::exception& failure) {
    const ErrorData error(failure);
    if (!plan || error.Type() == ExceptionType::INTERRUPT || IsStrict()) throw;
    statement.acceleration_note = "Reflections were passed over: " + error.RawMessage();
  }
}

void BeforeOptimizing(OptimizerExtensionInput& input, Plan& plan) {
  StatementState& statement = CurrentStatement(input.context);
  CheckLayoutApplies(*plan, statement);
  // A prepared statement is bound again when it is executed.
  if (plan->type == Kind::LOGICAL_PREPARE) return;
  std::map<string, string> tables;
  ForEachScan(*plan, [&](const ScanTarget& scan) {
    tables[scan.key] = scan.table->iceberg().data_version();
    AddOnce(statement.datasets, scan.name);
  });
  if (statement.build != nullptr) {
    // In the transaction of the build, so that this is just what it reads.
    const Anchor anchor(input.context, statement.build->dataset, statement.build->definition);
    statement.build->result.fingerprint = anchor.fingerprint();
    statement.build->result.inputs = anchor.inputs();
  } else if (!tables.empty() && statement.may_use_reflections &&
             (statement.wants_verdicts || UsesReflections(input.context))) {
    AccelerateOrNote(input.optimizer.binder, plan, tables, statement);
  }
  if (plan->type == Kind::LOGICAL_EXPLAIN && plan->Cast<LogicalExplain>().explain_type != ExplainType::EXPLAIN_ANALYZE)
    return;
  ForEachScan(*plan, [&](const ScanTarget& scan) {
    statement.unscanned_rows[scan.table->iceberg().data_version()] = scan.table->iceberg().rows();
    if (!scan.materialization_id.empty()) AddOnce(statement.reflections, scan.name);
  });
}

}  // namespace

bool IsStrict() {
  static const bool kIsStrict =
      std::getenv("MIRRORLAKE_STRICT") != nullptr;  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  return kIsStrict;
}

void RegisterAccelerator(DBConfig& config) {
  config.AddExtensionOption(kSetting, "Whether queries may be answered from reflections", LogicalType::BOOLEAN,
                            Value::BOOLEAN(true));
  OptimizerExtension pass;
  pass.pre_optimize_function = BeforeOptimizing;
  OptimizerExtension::Register(config, std::move(pass));
}

}  // namespace mirrorlake::engine

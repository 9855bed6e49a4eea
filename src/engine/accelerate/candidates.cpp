#include "engine/accelerate/candidates.h"

#include "engine/catalog/lake_transaction.h"

namespace mirrorlake::engine {
namespace {

struct Opened {
  std::shared_ptr<const Usable> usable;
  std::string reason;  ///< Why there is none.
};

/// Binding an anchor costs as much as binding a query, so a session keeps them while nothing that they read changes.
struct BindingCache final : ClientContextState {
  std::tuple<catalog::ObjectId, int64_t, uint64_t> valid_for;
  std::map<std::string, Opened> by_reflection;
};

std::shared_ptr<const Usable> Open(std::unique_ptr<Anchor> anchor, const catalog::Reflection& reflection,
                                   OpenLake& lake) {
  auto usable = std::make_shared<Usable>();
  const Exprs& outputs = anchor->block().outputs;
  std::vector<bool> is_sum;
  for (const Expr& output : outputs) is_sum.push_back(output->op == Op::kAggregate && output->name == "sum");
  const TablePtr table = lake.Table(reflection.materialization.metadata_file);
  table->iceberg().DataFiles();
  if (table->types().size() != outputs.size()) Fail(ErrorKind::kCorrupt, "it has other columns than its definition");

  usable->target.table = table->Narrowed(is_sum);
  usable->target.name = reflection.name;
  usable->target.materialization_id = reflection.materialization.id;
  usable->handle.target = &usable->target;
  usable->materialized = {.definition = anchor->block(),
                          .source = {Digest::Of(reflection.materialization.id), reflection.name, &usable->handle}};
  for (idx_t i = 0; i < outputs.size(); ++i) {
    const iceberg::Field& field = table->fields()[i];
    const Expr column = algebra::Column({.key = static_cast<uint64_t>(field.id)},
                                        ToAlgebra(usable->target.table->types()[i]), field.name);
    usable->materialized.columns.push_back(algebra::Cast(column, outputs[i]->type));
  }
  usable->anchor = std::move(anchor);
  return usable;
}

Opened Bind(ClientContext& context, const catalog::Reflection& reflection, bool& is_for_today) {
  LakeTransaction& transaction = LakeTransaction::Of(context);
  const catalog::ContentPtr dataset = transaction.Find(reflection.dataset_key);
  if (!dataset || dataset->id != reflection.dataset_id) return {.reason = "its dataset is gone"};
  std::unique_ptr<Anchor> anchor;
  try {
    anchor = std::make_unique<Anchor>(context, *dataset, reflection.definition);
  } catch (const Exception& failure) {
    return {.reason = "its definition is no longer valid: " + ErrorData(failure).RawMessage()};
  }
  is_for_today = anchor->lifter().expressions().reads_date();
  if (anchor->fingerprint() != reflection.materialization.fingerprint) {
    return {.reason = "it is stale: its view, a setting or the date has changed since it was built"};
  }
  try {
    return {.usable = Open(std::move(anchor), reflection, transaction.lake())};
  } catch (const Error& failure) {
    if (IsStrict()) throw;
    StatementState& statement = CurrentStatement(context);
    statement.damaged_materializations.push_back(reflection.materialization.id);
    statement.acceleration_note = std::format("Reflection {} is damaged: {}", reflection.name, failure.what());
    return {.reason = "its files are damaged"};
  }
}

/// What rules a reflection out without binding it, if anything does.
const char* QuickObjection(const catalog::Reflection& reflection, const std::map<string, string>& tables) {
  if (!reflection.enabled) return "it is disabled";
  if (reflection.materialization.damaged) return "its files are damaged";
  for (const auto& [key, version] : reflection.materialization.inputs) {
    const auto read = tables.find(key);
    if (read == tables.end()) return "it joins a table that the query does not read";
    if (read->second != version) return "it is stale: a table has changed since it was built";
  }
  return nullptr;
}

}  // namespace

bool IsFresh(ClientContext& context, const catalog::Reflection& reflection) {
  bool is_for_today = false;
  return !reflection.materialization.damaged && Bind(context, reflection, is_for_today).usable != nullptr;
}

std::vector<Prospect> FindProspects(ClientContext& context, const std::map<string, string>& tables) {
  const catalog::State& state = LakeTransaction::Of(context).State();
  BindingCache& cache = *context.registered_state->GetOrCreate<BindingCache>("mirrorlake_bindings");
  const std::tuple now(state.reference().commit, state.reference().reflections_version,
                       SessionState::Of(context).generation);
  if (std::exchange(cache.valid_for, now) != now) cache.by_reflection.clear();

  std::vector<Prospect> prospects;
  for (const catalog::Reflection& reflection : state.reflections()) {
    if (std::ranges::none_of(reflection.materialization.inputs,
                             [&](const auto& input) { return tables.contains(input.first); }))
      continue;
    Opened binding;
    if (const char* objection = QuickObjection(reflection, tables)) {
      binding.reason = objection;
    } else if (const auto known = cache.by_reflection.find(reflection.id); known != cache.by_reflection.end()) {
      binding = known->second;
    } else {
      bool is_for_today = false;
      binding = Bind(context, reflection, is_for_today);
      if (!is_for_today) cache.by_reflection[reflection.id] = binding;
    }
    prospects.push_back({reflection.name, std::move(binding.usable), {.reason = std::move(binding.reason)}});
  }
  return prospects;
}

}  // namespace mirrorlake::engine

#include "lake/refresher.h"

#include <algorithm>

#include "base/text.h"

namespace mirrorlake::lake {

using catalog::Reflection;
using catalog::RefreshDecision;
using Method = RefreshDecision::Method;

namespace {

/// A layout that was learned from a fraction of the rows serves them badly. Learning anew at each fourfold growth adds
/// only a third to the cost of writing them.
bool HasOutgrownLayout(const catalog::Materialization& built) {
  constexpr std::int64_t kTooFewToLearnFrom = 4096;
  return !built.workload_file.empty() && built.rows > std::max(4 * built.first_rows, kTooFewToLearnFrom);
}

}  // namespace

std::string TurnToBuild(const std::string& reference, const Reflection& reflection) {
  // By name, so that it also covers one that is being created. No reference's name has a line break.
  return std::format("{}\n{}\n{}", reference, reflection.dataset_id, Lowercase(reflection.name));
}

bool WaitsForAnother(Pins& pins, const catalog::State& state, const Reflection& reflection) {
  return std::ranges::any_of(reflection.materialization.built_from, [&](const std::string& id) {
    const auto other = std::ranges::find(*state.reflections, id, &Reflection::id);
    return other != state.reflections->end() && pins.IsTurnTaken(TurnToBuild(state.reference.name, *other));
  });
}

std::vector<const Reflection*> InBuildOrder(const std::vector<Reflection>& all) {
  std::vector<const Reflection*> by_size;
  std::map<std::string, const Reflection*> waiting;
  by_size.reserve(all.size());
  for (const Reflection& each : all) by_size.push_back(waiting[each.id] = &each);
  std::ranges::stable_sort(by_size, {}, [](const Reflection* each) {
    return std::pair(each->definition.kind == catalog::ReflectionKind::kAggregation, -each->materialization.rows);
  });
  std::vector<const Reflection*> order;
  const std::function<void(const std::string&)> place = [&](const std::string& id) {
    const auto entry = waiting.extract(id);
    if (!entry) return;
    std::ranges::for_each(entry.mapped()->materialization.built_from, place);
    order.push_back(entry.mapped());
  };
  for (const Reflection* each : by_size) place(each->id);
  return order;
}

void Refresher::Build(const Reflection& reflection, const catalog::Content& dataset, const engine::Binding& binding,
                      Draft& draft, catalog::Job& job) {
  if (!Share(reflection, binding, draft)) Materialize(dataset, reflection.definition, draft, job);
}

std::optional<RefreshDecision> Refresher::Refresh(const std::string& id, catalog::Job& job,
                                                  std::vector<std::string>& notices) {
  const std::int64_t start_ms = clock_();
  // It keeps the files of the materialization that the next one builds on.
  const catalog::State state = catalog_.Read(session_.reference());
  const auto reflection = std::ranges::find(*state.reflections, id, &Reflection::id);
  if (reflection == state.reflections->end()) return std::nullopt;
  const catalog::ContentPtr dataset = state.contents.Find(reflection->dataset_key, reflection->dataset_id);
  if (!dataset) return std::nullopt;
  job.refreshed_ids.push_back(id);
  try {
    std::optional<Draft> draft;
    RefreshDecision decision = Renew(*reflection, state, *dataset, draft, job);
    decision.started_ms = start_ms;
    if (draft) methods_.insert(decision.method);
    if (draft && draft->study && draft->materialization.workload_file.empty()) {
      notices.push_back(std::format("Reflection {} is no longer laid out by its workload. {}", reflection->name,
                                    draft->study->Summary()));
    }
    bool is_stored = false;
    const auto store = [&](Reflection& stored) {
      is_stored = true;
      if (draft) stored.materialization = draft->materialization;
      stored.last_refresh = decision;
      stored.failures = 0;
      stored.last_failure.clear();
      // A request that came during this refresh may be for later changes.
      stored.is_requested &= !reflection->is_requested;
    };
    KeepingIfCommitted([&] { Edit(session_.reference(), *dataset, id, store); },
                       [&] {
                         if (is_stored && draft) draft->staged.Keep();
                       });
    return is_stored ? std::optional(decision) : std::nullopt;
  } catch (const Error& error) {
    if (error.EndsAllWork()) throw;
    Edit(session_.reference(), *dataset, id, [&](Reflection& stored) {
      ++stored.failures;
      stored.last_failure = error.what();
      stored.failed_ms = clock_();
    });
    throw;
  }
}

RefreshDecision Refresher::Renew(const Reflection& reflection, const catalog::State& state,
                                 const catalog::Content& dataset, std::optional<Draft>& draft, catalog::Job& job) {
  const engine::Binding binding = session_.Bind(dataset, reflection.definition);
  RefreshDecision decision{Method::kFull, WhyStartAfresh(reflection, state)};
  if (decision.reason.empty() && binding.fingerprint == reflection.materialization.fingerprint)
    return {Method::kNoOp, "nothing has changed"};
  if (Share(reflection, binding, draft.emplace(session_.storage(), catalog_.pins())))
    return {Method::kFull, "it shares the files of " + draft->donor->reference.name};
  if (decision.reason.empty()) {
    engine::Update update = TryMaintaining(reflection, *draft, job);
    decision = std::move(update.decision);
    draft->materialization = std::move(update.materialization);
    if (HasOutgrownLayout(draft->materialization))
      decision = {Method::kFull, "it has over four times the rows that its layout was learned from"};
  }
  if (decision.method == Method::kNoOp) draft.reset();
  if (decision.method != Method::kFull) return decision;
  draft.emplace(session_.storage(), catalog_.pins()).study = workloads_.Reopen(reflection);
  Materialize(dataset, reflection.definition, *draft, job);
  return decision;
}

std::string Refresher::WhyStartAfresh(const Reflection& reflection, const catalog::State& state) {
  const catalog::Materialization& current = reflection.materialization;
  if (current.id.empty()) return kFirstBuild;
  if (current.damaged) return "its files were damaged";
  if (session_.HasLostBits(current)) return "files of its layout were lost";
  if (reflection.definition.target_key.empty()) return {};
  const catalog::ContentPtr target = state.contents.Find(reflection.definition.target_key);
  return target && target->definition == current.metadata_file ? "" : "its table has changed";
}

engine::Update Refresher::TryMaintaining(const Reflection& reflection, Draft& draft, catalog::Job& job) {
  if (!reflection.definition.target_key.empty()) return {{Method::kFull, "its view has changed"}};
  const std::int64_t start_ms = clock_();
  try {
    engine::Update update = session_.Maintain(reflection, draft.staged, job);
    Stamp(start_ms, job, update.materialization);
    return update;
  } catch (const Error& error) {
    // The full build has the last word on whether a refresh fails.
    if (error.kind() == ErrorKind::kCancelled || engine::IsStrict()) throw;
    return {{Method::kFull, std::format("the changes could not be applied: {}", error.what())}};
  }
}

bool Refresher::Share(const Reflection& reflection, const engine::Binding& binding, Draft& draft) {
  // Each call of random() deserves its own result, and an external reflection has no files.
  if (!binding.unstable_functions.empty() || reflection.definition.kind == catalog::ReflectionKind::kExternal)
    return false;
  for (const std::string& reference : catalog_.store().ReferencesWithReflections(reflection.dataset_id)) {
    std::optional<catalog::State> state = reference == session_.reference() ? std::nullopt : catalog_.Find(reference);
    if (!state) continue;
    const auto twin = std::ranges::find_if(*state->reflections, [&](const Reflection& each) {
      return each.materialization.fingerprint == binding.fingerprint && each.definition == reflection.definition &&
             !each.materialization.damaged && !session_.HasLostBits(each.materialization);
    });
    if (twin == state->reflections->end()) continue;
    draft.materialization = twin->materialization;
    draft.materialization.inputs = binding.inputs;
    draft.materialization.built_from.clear();
    draft.donor = std::move(state);
    return true;
  }
  return false;
}

void Refresher::Materialize(const catalog::Content& dataset, const catalog::ReflectionDefinition& definition,
                            Draft& draft, catalog::Job& job) {
  const std::int64_t start_ms = clock_();
  catalog::Materialization& built = draft.materialization;
  job.reflections.clear();
  engine::RunOptions options{.study = draft.study ? &*draft.study : nullptr};
  const auto policies = catalog_.Read(session_.reference()).policies;
  if (const auto own = policies->find(dataset.Key()); own != policies->end()) options.engine = own->second.engine;
  try {
    built = definition.kind == catalog::ReflectionKind::kExternal
                ? session_.Verify(dataset, definition, job)
                : session_.Materialize(dataset, definition, draft.staged, job, options);
    MarkDamaged(session_.DamagedMaterializations());
  } catch (const Error& error) {
    MarkDamaged(session_.DamagedMaterializations());
    if (job.reflections.empty() || error.kind() == ErrorKind::kCancelled || engine::IsStrict()) throw;
    options.may_use_reflections = false;
    built = session_.Materialize(dataset, definition, draft.staged, job, options);
  }
  built.first_rows = built.rows;
  if (draft.study) workloads_.Save(*draft.study, draft.staged, built);
  Stamp(start_ms, job, built);
}

void Refresher::Stamp(std::int64_t start_ms, const catalog::Job& job, catalog::Materialization& built) const {
  built.job_id = job.id;
  built.created_ms = clock_();
  built.duration_ms = built.created_ms - start_ms;
}

void Refresher::Edit(const std::string& reference, const catalog::Content& dataset, const std::string& id,
                     const std::function<void(Reflection&)>& edit) {
  catalog_.EditReflections(reference, dataset, [&](std::vector<Reflection>& all) {
    const auto stored = std::ranges::find(all, id, &Reflection::id);
    if (stored != all.end()) edit(*stored);
  });
}

void Refresher::MarkDamaged(const std::vector<std::string>& materialization_ids) {
  if (materialization_ids.empty()) return;
  const auto is_damaged = [&](const Reflection& each) {
    return std::ranges::count(materialization_ids, each.materialization.id) > 0;
  };
  try {
    for (const std::string& reference : catalog_.store().ReferencesWithReflections(std::nullopt)) {
      if (std::ranges::none_of(catalog_.store().GetReflections(reference), is_damaged)) continue;
      const catalog::State state = catalog_.Read(reference);
      for (const Reflection& reflection : *state.reflections) {
        const catalog::ContentPtr dataset =
            is_damaged(reflection) ? state.contents.Find(reflection.dataset_key, reflection.dataset_id) : nullptr;
        if (dataset)
          Edit(reference, *dataset, reflection.id,
               [&](Reflection& stored) { stored.materialization.damaged |= is_damaged(stored); });
      }
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The query matters more. The next one will find the damage again.
  }
}

}  // namespace mirrorlake::lake

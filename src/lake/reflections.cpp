#include "lake/reflections.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "lake/definition.h"
#include "lake/statement_context.h"

namespace mirrorlake::lake {
namespace {

using catalog::Reflection;

/// Whether an existing reflection of the same name is to be left as it is. Fails if the statement allows no such one.
bool Stays(const Reflection& existing, const sql::CreateReflection& create,
           const catalog::ReflectionDefinition& definition, const catalog::Content& dataset) {
  if (create.on_existing == sql::OnExisting::kFail) {
    Fail(ErrorKind::kInvalid, "{} already has a reflection named {}", dataset.FullName(), existing.name);
  }
  return create.on_existing == sql::OnExisting::kKeep || existing.definition == definition;
}

/// Each after those that it was built from, and otherwise the detailed before the summaries that might read them.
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

std::string UnstableNotice(const std::string& name, const engine::Binding& binding) {
  const std::string functions =
      Join(binding.unstable_functions, ", ", [](const std::string& each) { return each + "()"; });
  return binding.has_unstable_rows
             ? std::format("Reflection {} will never be used: its rows depend on {}, whose result can vary", name,
                           functions)
             : std::format("Reflection {} will never serve the columns that depend on {}, whose result can vary", name,
                           functions);
}

}  // namespace

std::string Reflections::Run(const sql::ReflectionStatement& statement, catalog::Job& job,
                             std::vector<std::string>& notices) {
  CheckOutsideTransaction(session_, "Reflections cannot be changed");
  const catalog::ContentPtr dataset = session_.FindDataset(statement.dataset);
  return std::visit([&](const auto& action) { return Apply(action, Task{*dataset, job, notices}); }, statement.action);
}

std::string Reflections::Apply(const sql::CreateReflection& create, const Task& task) {
  task.job.query_type = "ACCELERATOR_CREATE";
  const catalog::Content& dataset = task.dataset;
  Reflection reflection{.id = NewUuid(),
                        .name = create.name,
                        .dataset_id = dataset.id,
                        .dataset_key = dataset.Key(),
                        .definition = ResolveDefinition(create.definition, dataset, session_.Describe(dataset))};
  if (!create.target.empty()) reflection.definition.target_key = session_.FindDataset(create.target)->Key();
  Draft draft(catalog_.pins());
  draft.study = workloads_.Open(create.definition.layout.workload);
  if (draft.study) reflection.definition.layout.workload->digest = draft.study->workload.digest().Hex();
  const auto is_namesake = [&](const Reflection& each) {
    return each.dataset_id == dataset.id && EqualsIgnoringCase(each.name, create.name);
  };
  const auto namesake_stays = [&](const std::vector<Reflection>& all) {
    const auto existing = std::ranges::find_if(all, is_namesake);
    return existing != all.end() && Stays(*existing, create, reflection.definition, dataset);
  };
  std::string unchanged = std::format("Reflection {} already exists", create.name);
  if (namesake_stays(*catalog_.Read(session_.reference()).reflections)) return unchanged;

  const engine::Binding binding = session_.Bind(dataset, reflection.definition);
  if (!Share(reflection, binding, draft)) Build(dataset, reflection.definition, draft, task.job);
  reflection.materialization = draft.materialization;
  reflection.created_ms = reflection.updated_ms = NowMillis();
  bool is_added = false;
  const auto add = [&](std::vector<Reflection>& all) {
    is_added = !namesake_stays(all);
    if (!is_added) return;
    std::erase_if(all, is_namesake);
    all.push_back(reflection);
  };
  KeepingIfCommitted([&] { catalog_.EditReflections(session_.reference(), dataset, add); },
                     [&] {
                       if (is_added) draft.staged.Keep();
                     });
  if (!is_added) return unchanged;
  AddNotice(draft.study, task.notices);
  if (!binding.unstable_functions.empty()) task.notices.push_back(UnstableNotice(create.name, binding));
  const std::string how = draft.donor ? "shares the files of " + draft.donor->reference.name : "built";
  return std::format("Reflection {} {}: {} rows", create.name, create.target.empty() ? how : "mapped",
                     reflection.materialization.rows);
}

std::string Reflections::Apply(const sql::DropReflection& drop, const Task& task) {
  task.job.query_type = "ACCELERATOR_DROP";
  std::size_t dropped = 0;
  catalog_.EditReflections(session_.reference(), task.dataset, [&](std::vector<Reflection>& all) {
    dropped = std::erase_if(all, [&](const Reflection& each) {
      return each.id == drop.name_or_id || EqualsIgnoringCase(each.name, drop.name_or_id);
    });
    if (dropped == 0 && !drop.if_exists) {
      Fail(ErrorKind::kInvalid, "{} has no reflection named {}", task.dataset.FullName(), drop.name_or_id);
    }
  });
  return std::format("Reflection {} {}", drop.name_or_id, dropped > 0 ? "dropped" : "does not exist");
}

std::string Reflections::Apply(const sql::SetAcceleration& setting, const Task& task) {
  std::vector<std::string> names;
  catalog_.EditReflections(session_.reference(), task.dataset, [&](std::vector<Reflection>& all) {
    for (Reflection& each : all) {
      if (each.definition.kind != setting.kind) continue;
      each.enabled = setting.enabled;
      each.updated_ms = NowMillis();
      names.push_back(each.name);
    }
  });
  if (names.empty()) return std::format("{} has no reflection of that kind", task.dataset.FullName());
  return std::format("{} {}", setting.enabled ? "Enabled" : "Disabled", Join(names, ", "));
}

/// As in Dremio, refreshing a table also refreshes the reflections on the views that read it.
std::string Reflections::Apply(const sql::RefreshReflections& /*refresh*/, const Task& task) {
  task.job.query_type = "ACCELERATOR_CREATE";
  const catalog::State state = catalog_.Read(session_.reference());
  std::vector<std::string> rebuilt;
  std::vector<std::string> failures;
  for (const Reflection* each : InBuildOrder(*state.reflections)) {
    const Reflection& reflection = *each;
    // To refresh a trusted reflection is to vouch for it, which takes naming its view or its table.
    const bool depends =
        reflection.dataset_id == task.dataset.id || reflection.definition.target_key == task.dataset.Key() ||
        (reflection.materialization.inputs.contains(task.dataset.Key()) && !reflection.definition.trusted);
    const catalog::ContentPtr dataset = state.contents.Find(reflection.dataset_key, reflection.dataset_id);
    if (!depends || !reflection.enabled || !dataset) continue;
    try {
      if (Refresh(reflection, *dataset, task)) rebuilt.push_back(reflection.name);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled || error.kind() == ErrorKind::kInDoubt) throw;
      // That an external table is behind is its owner's business, and no failure of the refresh.
      const bool is_out_of_sync =
          reflection.definition.kind == catalog::ReflectionKind::kExternal && error.kind() == ErrorKind::kInvalid;
      (is_out_of_sync ? task.notices : failures)
          .push_back(std::format("Reflection {} {}: {}", reflection.name,
                                 is_out_of_sync ? "stays out of sync" : "cannot be refreshed", error.what()));
      Edit(session_.reference(), *dataset, reflection.id, [&](Reflection& stored) {
        ++stored.failures;
        stored.last_failure = error.what();
      });
    }
  }
  if (!failures.empty()) throw Error(ErrorKind::kInvalid, Join(failures, "\n"));
  return rebuilt.empty() ? "No reflection was refreshed" : "Refreshed " + Join(rebuilt, ", ");
}

bool Reflections::Refresh(const Reflection& reflection, const catalog::Content& dataset, const Task& task) {
  const catalog::Materialization& current = reflection.materialization;
  const catalog::ContentPtr target =
      catalog_.Read(session_.reference()).contents.Find(reflection.definition.target_key);
  const bool is_in_place =
      reflection.definition.target_key.empty() || (target && target->definition == current.metadata_file);
  const engine::Binding binding = session_.Bind(dataset, reflection.definition);
  if (binding.fingerprint == current.fingerprint && is_in_place && !current.damaged && !session_.HasLostBits(current))
    return false;
  Draft draft(catalog_.pins());
  draft.study = workloads_.Reopen(reflection);
  if (!Share(reflection, binding, draft)) Build(dataset, reflection.definition, draft, task.job);
  if (draft.study && draft.materialization.workload_file.empty()) {
    task.notices.push_back(std::format("Reflection {} is no longer laid out by its workload. {}", reflection.name,
                                       draft.study->Summary()));
  }
  bool is_stored = false;
  const auto store = [&](Reflection& stored) {
    is_stored = true;
    stored.materialization = draft.materialization;
    stored.failures = 0;
    stored.last_failure.clear();
  };
  KeepingIfCommitted([&] { Edit(session_.reference(), dataset, reflection.id, store); },
                     [&] {
                       if (is_stored) draft.staged.Keep();
                     });
  return is_stored;
}

bool Reflections::Share(const Reflection& reflection, const engine::Binding& binding, Draft& draft) {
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

void Reflections::Build(const catalog::Content& dataset, const catalog::ReflectionDefinition& definition, Draft& draft,
                        catalog::Job& job) {
  const std::int64_t start_ms = NowMillis();
  catalog::Materialization& built = draft.materialization;
  job.reflections.clear();
  engine::RunOptions options{.study = draft.study ? &*draft.study : nullptr};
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
  if (draft.study) workloads_.Save(*draft.study, draft.staged, built);
  built.job_id = job.id;
  built.created_ms = NowMillis();
  built.duration_ms = built.created_ms - start_ms;
}

void Reflections::Edit(const std::string& reference, const catalog::Content& dataset, const std::string& id,
                       const std::function<void(Reflection&)>& edit) {
  catalog_.EditReflections(reference, dataset, [&](std::vector<Reflection>& all) {
    const auto stored = std::ranges::find(all, id, &Reflection::id);
    if (stored != all.end()) edit(*stored);
  });
}

void Reflections::MarkDamaged(const std::vector<std::string>& materialization_ids) {
  if (materialization_ids.empty()) return;
  const auto is_damaged = [&](const Reflection& each) {
    return std::ranges::count(materialization_ids, each.materialization.id) > 0;
  };
  try {
    for (const std::string& reference : catalog_.store().ReferencesWithReflections(std::nullopt)) {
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

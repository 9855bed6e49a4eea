#include "lake/reflections.h"

#include <algorithm>
#include <ranges>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "catalog/cron.h"
#include "catalog/sources.h"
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

bool IsCalled(const Reflection& reflection, const std::string& name_or_id) {
  return reflection.id == name_or_id || EqualsIgnoringCase(reflection.name, name_or_id);
}

[[noreturn]] void FailMissing(const catalog::Content& dataset, const std::string& name_or_id) {
  Fail(ErrorKind::kInvalid, "{} has no reflection named {}", dataset.FullName(), name_or_id);
}

bool DependsOn(const Reflection& reflection, const catalog::Content& dataset) {
  const auto is_dataset = [&](const std::string& input) {
    const std::string key = catalog::OwnKeyOf(input);
    if (dataset.source.empty()) return input == dataset.Key();
    return dataset.name.empty() ? catalog::SourceOfKey(key) == dataset.source : key == dataset.Key();
  };
  // To refresh a trusted reflection is to vouch for it, which takes naming its view or its table.
  return reflection.dataset_id == dataset.id || reflection.definition.target_key == dataset.Key() ||
         (std::ranges::any_of(reflection.materialization.inputs | std::views::keys, is_dataset) &&
          !reflection.definition.trusted);
}

std::string PolicyHomeOf(const catalog::Content& dataset, const std::string& in_use) {
  return dataset.name.empty() ? catalog::SourceReference(dataset.source) : in_use;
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
  const std::string source =
      statement.is_of_source ? catalog_.sources().Get(statement.dataset[0]).name : session_.SourceOf(statement.dataset);
  const std::string home = source.empty() ? "" : session_.reference();
  const StatementContext context(session_, statement.context, source);
  const catalog::ContentPtr dataset =
      statement.is_of_source ? catalog::SupposedContent(catalog::KeyIn(source, catalog::ContentKind::kSchema, "", ""))
                             : session_.FindDataset(statement.dataset);
  return std::visit([&](const auto& action) { return Apply(action, Task{*dataset, job, notices, home}); },
                    statement.action);
}

std::string Reflections::Apply(const sql::CreateReflection& create, const Task& task) {
  task.job.query_type = "ACCELERATOR_CREATE";
  const catalog::Content& dataset = task.dataset;
  Reflection reflection{.id = NewUuid(),
                        .name = create.name,
                        .dataset_id = dataset.id,
                        .dataset_key = dataset.Key(),
                        .definition = ResolveDefinition(create.definition, dataset, session_.Describe(dataset)),
                        .is_autonomous = create.is_autonomous};
  if (!create.target.empty()) reflection.definition.target_key = session_.FindDataset(create.target)->Key();
  Draft draft(session_.storage(), catalog_.pins());
  draft.study = workloads_.Open(create.definition.layout.workload);
  if (draft.study) reflection.definition.layout.workload->digest = draft.study->workload.digest().Hex();
  if (draft.study && create.is_async && draft.study->clause.file)
    Fail(ErrorKind::kUnsupported, "With ASYNC, a layout can learn from the job history but not from a file");
  const auto is_namesake = [&](const Reflection& each) {
    return each.dataset_id == dataset.id && EqualsIgnoringCase(each.name, create.name);
  };
  const auto namesake_stays = [&](const std::vector<Reflection>& all) {
    const auto namesake = std::ranges::find_if(all, is_namesake);
    const bool is_taken_over = namesake == all.end() || !namesake->is_autonomous;
    if (create.is_autonomous && create.on_existing == sql::OnExisting::kReplace && is_taken_over) return true;
    return namesake != all.end() && Stays(*namesake, create, reflection.definition, dataset);
  };
  std::string unchanged = std::format("Reflection {} already exists", create.name);
  const Pin turn = AwaitTurn(reflection);
  const auto existing = catalog_.Read(session_.reference()).reflections;
  if (namesake_stays(*existing)) return unchanged;
  // Programs know a reflection by its id, whatever its definition becomes.
  if (const auto replaced = std::ranges::find_if(*existing, is_namesake); replaced != existing->end())
    reflection.id = replaced->id;
  if (!create.is_async) task.job.refreshed_ids = {reflection.id};

  const engine::Binding binding = session_.Bind(dataset, reflection.definition);
  CheckVersionless(reflection, binding);
  if (create.is_async) {
    reflection.is_requested = true;
    draft.materialization = {.settings = binding.settings, .inputs = binding.inputs};
  } else {
    reflection.last_refresh = {.reason = kFirstBuild, .started_ms = clock_()};
    refresher_.Build(reflection, dataset, binding, draft, task.job);
  }
  reflection.materialization = draft.materialization;
  reflection.created_ms = reflection.updated_ms = clock_();
  bool is_added = false;
  const auto add = [&](std::vector<Reflection>& all) {
    is_added = !namesake_stays(all);
    if (!is_added) return;
    std::erase_if(all, [&](const Reflection& each) { return is_namesake(each) || each.id == reflection.id; });
    all.push_back(reflection);
  };
  KeepingIfCommitted([&] { catalog_.EditReflections(session_.reference(), dataset, add); },
                     [&] {
                       if (is_added) draft.staged.Keep();
                     });
  if (!is_added) return unchanged;
  AddNotice(draft.study, task.notices);
  if (!binding.unstable_functions.empty()) task.notices.push_back(UnstableNotice(create.name, binding));
  if (create.is_async) return std::format("Reflection {} is left to the scheduler", create.name);
  const std::string how = draft.donor ? "shares the files of " + draft.donor->reference.name : "built";
  return std::format("Reflection {} {}: {} rows", create.name, create.target.empty() ? how : "mapped",
                     reflection.materialization.rows);
}

std::string Reflections::Apply(const sql::DropReflection& drop, const Task& task) {
  task.job.query_type = "ACCELERATOR_DROP";
  std::size_t dropped = 0;
  catalog_.EditReflections(session_.reference(), task.dataset, [&](std::vector<Reflection>& all) {
    dropped = std::erase_if(all, [&](const Reflection& each) {
      return IsCalled(each, drop.name_or_id) && (each.is_autonomous || !drop.is_autonomous);
    });
    if (dropped == 0 && !drop.if_exists) FailMissing(task.dataset, drop.name_or_id);
  });
  return std::format("Reflection {} {}", drop.name_or_id, dropped > 0 ? "dropped" : "does not exist");
}

std::string Reflections::Apply(const sql::SetAcceleration& setting, const Task& task) {
  std::vector<std::string> names;
  catalog_.EditReflections(session_.reference(), task.dataset, [&](std::vector<Reflection>& all) {
    for (Reflection& each : all) {
      if (setting.name_or_id.empty() ? each.definition.kind != setting.kind : !IsCalled(each, setting.name_or_id))
        continue;
      each.enabled = setting.enabled;
      each.is_autonomous = false;
      each.updated_ms = clock_();
      each.failures = 0;
      names.push_back(each.name);
    }
  });
  if (names.empty() && !setting.name_or_id.empty()) FailMissing(task.dataset, setting.name_or_id);
  if (names.empty()) return std::format("{} has no reflection of that kind", task.dataset.FullName());
  return std::format("{} {}", setting.enabled ? "Enabled" : "Disabled", Join(names, ", "));
}

std::string Reflections::Apply(const sql::RenameReflection& rename, const Task& task) {
  catalog_.EditReflections(session_.reference(), task.dataset, [&](std::vector<Reflection>& all) {
    const auto named = [&](const std::string& name) {
      return std::ranges::find_if(all, [&](const Reflection& each) { return IsCalled(each, name); });
    };
    const auto renamed = named(rename.name_or_id);
    if (renamed == all.end()) FailMissing(task.dataset, rename.name_or_id);
    if (const auto other = named(rename.new_name); other != all.end() && other != renamed)
      Fail(ErrorKind::kInvalid, "{} already has a reflection named {}", task.dataset.FullName(), other->name);
    renamed->name = rename.new_name;
    renamed->is_autonomous = false;
    renamed->updated_ms = clock_();
  });
  return std::format("Reflection {} is now named {}", rename.name_or_id, rename.new_name);
}

/// As in Dremio, refreshing a table also refreshes the reflections on the views that read it.
std::string Reflections::Apply(const sql::RefreshReflections& refresh, const Task& task) {
  task.job.query_type = "ACCELERATOR_CREATE";
  Outcomes outcomes;
  RefreshDependents(refresh.is_async, task, outcomes);
  if (!task.home.empty()) {
    const ScopedValue in_use(session_.reference(), task.home);
    RefreshDependents(refresh.is_async, task, outcomes);
  }
  const auto& [done, decisions, failures] = outcomes;
  task.job.acceleration_note = Join(decisions, "\n");
  if (!failures.empty()) throw Error(ErrorKind::kInvalid, Join(failures, "\n"));
  if (done.empty()) return "No reflection was refreshed";
  return refresh.is_async ? std::format("Left {} to the scheduler", Join(done, ", ")) : "Refreshed " + Join(done, ", ");
}

void Reflections::RefreshDependents(bool is_async, const Task& task, Outcomes& outcomes) {
  const catalog::State state = catalog_.Read(session_.reference());
  auto& [done, decisions, failures] = outcomes;
  for (const Reflection* reflection : InBuildOrder(*state.reflections)) {
    if (!reflection->enabled || !DependsOn(*reflection, task.dataset)) continue;
    if (is_async) {
      Request(state, *reflection);
      done.push_back(reflection->name);
      continue;
    }
    try {
      const Pin turn = AwaitTurn(*reflection);
      const auto decision = refresher_.Refresh(reflection->id, task.job, task.notices);
      if (decision) decisions.push_back(std::format("{}: {}", reflection->name, decision->ToText()));
      if (decision && decision->method != catalog::RefreshDecision::Method::kNoOp) done.push_back(reflection->name);
    } catch (const Error& error) {
      if (error.EndsAllWork()) throw;
      // That an external table is behind is its owner's business, and no failure of the refresh.
      const bool is_out_of_sync =
          reflection->definition.kind == catalog::ReflectionKind::kExternal && error.kind() == ErrorKind::kInvalid;
      (is_out_of_sync ? task.notices : failures)
          .push_back(std::format("Reflection {} {}: {}", reflection->name,
                                 is_out_of_sync ? "stays out of sync" : "cannot be refreshed", error.what()));
    }
  }
}

void Reflections::CheckVersionless(const Reflection& reflection, const engine::Binding& binding) {
  const catalog::ReflectionDefinition& definition = reflection.definition;
  const catalog::State state = catalog_.Read(session_.reference());
  std::set<std::string> databases;
  for (const auto& [key, version] : binding.inputs) {
    if (!catalog::IsUnversioned(version)) continue;
    const catalog::ContentPtr table = catalog::SupposedContent(catalog::OwnKeyOf(key));
    databases.insert(table->source);
    if (catalog::Governance(reflection, *state.policies).StalenessAllowed(key) > 0) continue;
    Fail(ErrorKind::kInvalid,
         "{0} is in a database, which does not show when it changes. Say how old an answer may be, as in ALTER SOURCE "
         "{1} SET MAX STALENESS '10 minutes', or the same with ALTER TABLE {0}",
         table->FullName(), table->source);
  }
  if (definition.kind != catalog::ReflectionKind::kExternal) return;
  if (const std::string source = catalog::SourceOfKey(definition.target_key);
      !source.empty() && !databases.contains(source))
    Fail(ErrorKind::kUnsupported,
         "An external reflection's table is the lake's own, or lies in a database that its view reads");
  if (!databases.empty() && !definition.trusted)
    Fail(
        ErrorKind::kInvalid,
        "In a database, no check of an external reflection would last; end the statement with TRUSTED to vouch for it");
}

std::string Reflections::Apply(const sql::SetRefresh& setting, const Task& task) {
  using Kind = catalog::RefreshRule::Kind;
  const auto positive_millis = [](const std::string& duration, std::string_view clause) {
    const std::int64_t millis = engine::Session::MillisOf(duration);
    if (millis == 0) Fail(ErrorKind::kInvalid, "{} takes a time longer than zero", clause);
    return millis;
  };
  catalog::RefreshRule rule{.kind = setting.kind};
  if (rule.kind == Kind::kPeriod) rule.period_ms = positive_millis(setting.period_or_schedule, "EVERY");
  if (rule.kind == Kind::kSchedule) catalog::Cron(rule.schedule = setting.period_or_schedule).After(clock_());
  if (setting.expiry) rule.expiry_ms = positive_millis(*setting.expiry, "EXPIRE AFTER");
  catalog_.EditPolicy(PolicyHomeOf(task.dataset, session_.reference()), task.dataset,
                      [&](catalog::Policy& policy) { policy.refresh = rule; });
  return std::format("The refresh policy of {} is {}", task.dataset.FullName(),
                     rule.kind == Kind::kUnset ? "reset" : "set");
}

std::string Reflections::Apply(const sql::SetMaxStaleness& setting, const Task& task) {
  const std::optional<std::int64_t> millis =
      setting.staleness ? std::optional(engine::Session::MillisOf(*setting.staleness)) : std::nullopt;
  catalog_.EditPolicy(PolicyHomeOf(task.dataset, session_.reference()), task.dataset,
                      [&](catalog::Policy& policy) { policy.max_staleness_ms = millis; });
  return std::format("The MAX STALENESS of {} is {}", task.dataset.FullName(), millis ? "set" : "reset");
}

std::string Reflections::Apply(const sql::RouteReflections& route, const Task& task) {
  if (!route.engine.empty()) catalog::EngineNamed(catalog_.store().GetEngines(), route.engine);
  catalog_.EditPolicy(session_.reference(), task.dataset,
                      [&](catalog::Policy& policy) { policy.engine = route.engine; });
  return std::format("The reflections of {} are built {}", task.dataset.FullName(),
                     route.engine.empty() ? "here" : "on " + route.engine);
}

void Reflections::Request(const catalog::State& state, const Reflection& reflection) {
  const catalog::ContentPtr dataset = state.contents.Find(reflection.dataset_key, reflection.dataset_id);
  if (!dataset) return;
  refresher_.Edit(session_.reference(), *dataset, reflection.id, [](Reflection& stored) {
    stored.is_requested = true;
    stored.failures = 0;
  });
}

Pin Reflections::AwaitTurn(const Reflection& reflection) {
  while (true) {
    if (Pin turn = catalog_.pins().TryTurn(TurnToBuild(session_.reference(), reflection))) return turn;
    if (session_.WasInterrupted()) Fail(ErrorKind::kCancelled, "Cancelled");
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace mirrorlake::lake

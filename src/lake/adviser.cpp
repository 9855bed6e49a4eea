#include "lake/adviser.h"

#include <algorithm>
#include <ranges>

#include "advisor/blueprint.h"
#include "base/scoped_value.h"
#include "base/text.h"
#include "lake/replay.h"
#include "lake/statement_context.h"

namespace mirrorlake::lake {
namespace {

/// A smaller gain could be noise, or be due to another reflection.
constexpr double kClearGain = 3;
constexpr int kMostPasses = 3;

}  // namespace

advisor::Advice Adviser::Advise(const sql::Workload& workload, advisor::Terms terms) {
  CheckOutsideTransaction(session_, "Reflections cannot be recommended");
  const catalog::State state = catalog_.Read(session_.reference());
  terms.existing = *state.reflections;
  advisor::Advice advice;
  session_.Experiment([&](advisor::Lab& lab) { advice = advisor::Advise(lab, workload, terms); });
  return advice;
}

std::vector<Trial> Adviser::Try(const advisor::Advice& advice, bool is_autonomous) {
  std::vector<Trial> trials;
  try {
    TryEach(advice, is_autonomous, trials);
  } catch (const Error&) {
    // None has passed its replay.
    for (Trial& trial : trials) Reject(trial, "");
    throw;
  }
  return trials;
}

std::vector<Trial> Adviser::Accelerate(const sql::Workload& workload, advisor::Terms terms, advisor::Advice advice) {
  terms.ignores_served = true;
  std::vector<Trial> trials;
  for (int pass = 1; !advice.recommendations.empty(); ++pass) {
    bool may_have_room = advice.is_short_of_room;
    for (Trial& trial : Try(advice, /*is_autonomous=*/false)) {
      may_have_room |= trial.is_too_large;
      terms.barred.insert(trial.recommendation.name);
      trials.push_back(std::move(trial));
    }
    if (!may_have_room || pass == kMostPasses) break;
    advice = Advise(workload, terms);
  }
  return trials;
}

void Adviser::TryEach(const advisor::Advice& advice, bool is_autonomous, std::vector<Trial>& trials) {
  const Replay before(session_, advice);
  double bytes_left = advice.bytes_left;
  for (const advisor::Recommendation& recommendation : advice.recommendations) {
    if (session_.WasInterrupted()) Fail(ErrorKind::kCancelled, "Cancelled");
    Trial& trial = trials.emplace_back(recommendation);
    Build(trial, is_autonomous);
    trial.is_too_large = static_cast<double>(trial.bytes) > bytes_left;
    if (trial.is_too_large) {
      Reject(trial, std::format("it takes {}, and {} is left of the budget",
                                BytesText(static_cast<double>(trial.bytes)), BytesText(bytes_left)));
    }
    if (trial.rejection.empty()) bytes_left -= static_cast<double>(trial.bytes);
  }
  const Replay with_all(session_, advice);
  bool has_changed = false;
  for (Trial& trial : trials | std::views::reverse) {
    const advisor::Recommendation& built = trial.recommendation;
    if (!trial.rejection.empty()) continue;
    if (with_all.ShowsUnused(built)) {
      Reject(trial, "the planner chose it for no query");
    } else if (kClearGain * with_all.MeanMs(built) > before.MeanMs(built) && MakesSlower(session_, built)) {
      Reject(trial, "it made its queries slower");
      has_changed = true;
    }
  }
  const Replay after = has_changed ? Replay(session_, advice) : with_all;
  for (Trial& trial : trials) {
    if (!trial.rejection.empty()) continue;
    trial.before_ms = before.MeanMs(trial.recommendation);
    trial.after_ms = after.MeanMs(trial.recommendation);
  }
}

void Adviser::Build(Trial& trial, bool is_autonomous) {
  const advisor::Recommendation& recommendation = trial.recommendation;
  // Other queries may match it too, but they are better served elsewhere, and would take from its layout.
  sql::Workload served;
  for (const sql::Workload::Shape* shape : recommendation.served) {
    for (const sql::Workload::Entry& entry : *shape) served.Add(entry);
  }
  const auto lesson = workloads_.Substitute(served);
  try {
    if (const auto& view = recommendation.view_sql) Run(*view, sql::Parse(*view));
    sql::Statement statement = sql::Parse(recommendation.reflection_sql);
    std::get<sql::CreateReflection>(std::get<sql::ReflectionStatement>(statement).action).is_autonomous = is_autonomous;
    Run(recommendation.reflection_sql, statement);
  } catch (const Error& error) {
    DropView(recommendation.name);
    if (error.EndsAllWork()) throw;
    trial.rejection = std::format("it cannot be built: {}", error.what());
    return;
  }
  const catalog::Materialization built = Find(recommendation.name).value_or(catalog::Reflection()).materialization;
  trial.rows = built.rows;
  trial.bytes = built.bytes;
}

void Adviser::Reject(Trial& trial, std::string reason) {
  trial.rejection = std::move(reason);
  if (const std::optional<catalog::Reflection> built = Find(trial.recommendation.name)) Drop(*built);
}

void Adviser::LayOut(const catalog::Reflection& reflection, const sql::Workload& workload) {
  const auto lesson = workloads_.Substitute(workload);
  sql::ReflectionStatement statement = StatementOn(reflection);
  statement.action = sql::CreateReflection{.name = reflection.name,
                                           .definition = reflection.definition,
                                           .on_existing = sql::OnExisting::kReplace,
                                           .is_autonomous = reflection.is_autonomous};
  Run(std::format("REFRESH REFLECTION '{}'", reflection.id), statement);
}

void Adviser::Drop(const catalog::Reflection& reflection) {
  sql::ReflectionStatement statement = StatementOn(reflection);
  statement.action = sql::DropReflection{reflection.id, /*if_exists=*/true, reflection.is_autonomous};
  Run(std::format("DROP REFLECTION '{}'", reflection.id), statement);
  DropView(reflection.name);
}

void Adviser::DropView(const std::string& name) {
  const catalog::State state = catalog_.Read(session_.reference());
  const catalog::ContentPtr view =
      state.contents.Find(catalog::KeyOf(catalog::ContentKind::kView, advisor::kViewSchema, name));
  if (!view || std::ranges::contains(*state.reflections, view->id, &catalog::Reflection::dataset_id)) return;
  const std::string drop =
      std::format("DROP VIEW IF EXISTS {}.{}.{}", catalog::kCatalogName, advisor::kViewSchema, QuoteName(name));
  Run(drop, sql::Parse(drop));
}

std::optional<catalog::Reflection> Adviser::Find(const std::string& name) {
  const auto all = catalog_.Read(session_.reference()).reflections;
  const auto found = std::ranges::find(*all, name, &catalog::Reflection::name);
  return found != all->end() ? std::optional(*found) : std::nullopt;
}

sql::ReflectionStatement Adviser::StatementOn(const catalog::Reflection& reflection) {
  const catalog::ContentPtr dataset = catalog_.Read(session_.reference()).contents.Find(reflection.dataset_key);
  if (!dataset) Fail(ErrorKind::kInvalid, "The dataset of {} is gone", reflection.name);
  return {.dataset = {catalog::kCatalogName, dataset->schema, dataset->name}};
}

void Adviser::Run(const std::string& text, const sql::Statement& statement) {
  catalog::Job job{.user = session_.user().name,
                   .query_type = "ACCELERATOR_CREATE",
                   .reference = session_.reference(),
                   .query = text};
  run_job_(job, [&] {
    std::vector<std::string> notices;
    if (const auto* own = std::get_if<sql::ReflectionStatement>(&statement)) {
      reflections_.Run(*own, job, notices);
    } else {
      session_.Run(text, {}, job);
    }
  });
}

}  // namespace mirrorlake::lake

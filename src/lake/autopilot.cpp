#include "lake/autopilot.h"

#include <algorithm>

#include "base/text.h"
#include "lake/layout_tables.h"
#include "sql/effects.h"

namespace mirrorlake::lake {
namespace {

using catalog::Reflection;
using Action = DecisionLog::Action;

constexpr std::int64_t kRoundsPerWindow = 20;
constexpr std::int64_t kLongestPauseMs = std::int64_t{10} * 60 * 1000;
/// A reflection is made for a query that comes back and would gain clearly, and stays until it goes unused for a whole
/// window. The gap between the two keeps it from flapping.
constexpr double kLeastRuns = 3;
constexpr double kLeastFactor = 2;
constexpr std::int64_t kLayoutsPerWindow = 4;
constexpr std::int64_t kLeastJobsForDrift = 20;
constexpr double kDriftFactor = 2;
constexpr double kDriftShare = 0.02;

std::string KeyOfShape(const sql::Workload::Entry& entry) { return sql::ShapeOf(entry).Hex(); }

std::string WhyCreated(const Trial& trial) {
  const advisor::Recommendation& built = trial.recommendation;
  const bool is_measured = trial.after_ms > 0;
  return std::format("it makes {:.0f} queries of {} {:.1f} times as fast ({}), for {}", built.Queries(), built.table,
                     is_measured ? trial.before_ms / trial.after_ms : built.gain,
                     is_measured ? "measured" : "estimated", BytesText(static_cast<double>(trial.bytes)));
}

}  // namespace

void Autopilot::RunIfDue(const std::stop_token& stop, const DecisionLog::Listener& listen) {
  const catalog::Autonomy::Setting setting = autonomy_.Get();
  const std::int64_t now = clock_();
  if (!setting.is_on || now < setting.last_round_ms + std::min(setting.window_ms / kRoundsPerWindow, kLongestPauseMs))
    return;
  const Pin turn = catalog_.pins().TryTurn("\nautonomy");  // No branch has this name.
  if (!turn) return;
  autonomy_.NoteRound(now);
  if (setting.last_round_ms == 0) last_jobs_.clear();
  std::map<std::string, std::vector<catalog::Job>> by_reference;
  std::map<std::string, double> uses;
  for (catalog::Job& job : jobs_.Recent()) {
    if (job.submitted_ms <= now - setting.window_ms || !job.refreshed_ids.empty()) continue;
    for (const std::string& id : job.chosen_ids) uses[id] += 1;
    if (IsPartOfWorkload(job)) by_reference[job.reference].push_back(std::move(job));
  }
  session_.NoticeSources();
  for (const auto& [name, jobs] : by_reference) {
    if (stop.stop_requested()) return;
    const std::optional<catalog::State> state = catalog::IsSourceReference(name) ? std::nullopt : catalog_.Find(name);
    if (!state || state->reference.kind != catalog::ReferenceKind::kBranch) continue;
    if (std::exchange(last_jobs_[name], jobs.back().id) == jobs.back().id) continue;
    session_.reference() = name;
    Round round{setting, jobs, uses, {autonomy_, name, clock_, listen}};
    try {
      YieldToPeople(round);
      for (const Reflection& reflection : Own()) Review(round, reflection);
      KeepToBudget(round);
      Create(round);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) return;
      round.log.Add(Action::kFail, "", error.what());
    }
  }
}

std::vector<Reflection> Autopilot::Own() const {
  std::vector<Reflection> all = *catalog_.Read(session_.reference()).reflections;
  std::erase_if(all, std::not_fn(&Reflection::is_autonomous));
  return all;
}

void Autopilot::YieldToPeople(Round& round) {
  const std::vector<Reflection> own = Own();
  for (const std::string& name : round.log.Kept()) {
    if (std::ranges::contains(own, name, &Reflection::name)) continue;
    round.log.Add(Action::kYield, name, "a person has dropped it or made it theirs");
    adviser_.DropView(name);
  }
}

void Autopilot::Review(Round& round, const Reflection& reflection) {
  const std::int64_t age_ms = clock_() - reflection.created_ms;
  const std::int64_t pause_ms = round.setting.window_ms / kLayoutsPerWindow;
  if (age_ms < pause_ms || round.log.HasFailedWithin(reflection.name, pause_ms)) return;
  try {
    if (age_ms >= round.setting.window_ms && !round.uses.contains(reflection.id) && HasBeenBusy(round)) {
      adviser_.Drop(reflection);
      round.log.Add(Action::kRetire, reflection.name, "no job in the window used it");
    } else if (std::optional<std::string> drift = DriftOf(round, reflection)) {
      std::vector<catalog::Job> readers = round.jobs;
      std::erase_if(readers,
                    [&](const catalog::Job& job) { return !std::ranges::contains(job.chosen_ids, reflection.id); });
      adviser_.LayOut(reflection, WorkloadOf(readers));
      round.log.Add(Action::kLayOut, reflection.name, *std::move(drift));
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    round.log.Add(Action::kFail, reflection.name, error.what());
  }
}

bool Autopilot::HasBeenBusy(const Round& round) const {
  const auto first = std::ranges::find_if(round.jobs, [](const auto& job) { return !sql::TableWrittenBy(job.query); });
  // The history of a very busy lake does not reach that far back.
  return round.jobs.end() - first > catalog::JobLog::kJobsKept / 2 ||
         (first != round.jobs.end() && clock_() - first->submitted_ms >= round.setting.window_ms / 2);
}

std::optional<std::string> Autopilot::DriftOf(const Round& round, const Reflection& reflection) {
  std::optional<engine::LayoutReport> layout;
  session_.View(
      [&](const engine::SystemView& view) { layout = view.layout_of(reflection.materialization.metadata_file); });
  if (!layout || !layout->share_when_built) return std::nullopt;
  const LayoutUsage usage = UsageOf(layout->id, round.jobs, std::ssize(round.jobs));
  const double share = usage.Share().value_or(0);
  if (usage.jobs < kLeastJobsForDrift || share < (kDriftFactor * *layout->share_when_built) + kDriftShare)
    return std::nullopt;
  return std::format("{} queries scanned {:.1f}% of its rows, against {:.1f}% when it was laid out", usage.jobs,
                     100 * share, 100 * *layout->share_when_built);
}

void Autopilot::KeepToBudget(Round& round) {
  if (!round.setting.budget_bytes) return;
  std::vector<Reflection> own = Own();
  std::ranges::stable_sort(own, std::greater(), [&](const Reflection& each) {
    const double uses = round.uses.contains(each.id) ? round.uses.at(each.id) : 0;
    return (uses + 1) / static_cast<double>(each.materialization.bytes + 1);
  });
  std::int64_t bytes_left = *round.setting.budget_bytes;
  for (const Reflection& reflection : own) {
    if (reflection.materialization.bytes <= bytes_left) {
      bytes_left -= reflection.materialization.bytes;
      continue;
    }
    adviser_.Drop(reflection);
    round.log.Add(Action::kRetire, reflection.name,
                  "it no longer fits the budget, and others are used more for their size");
  }
}

void Autopilot::Create(Round& round) {
  const std::set<std::string> barred = round.log.BarredShapes(round.setting.window_ms);
  sql::Workload workload;
  for (const catalog::Job& job : round.jobs) {
    const sql::Workload::Entry entry{.text = job.query, .search_path = job.search_path};
    if (barred.empty() || !barred.contains(KeyOfShape(entry))) workload.Add(entry);
  }
  const advisor::Terms terms{
      .budget = round.setting.budget_bytes.transform([](std::int64_t bytes) { return static_cast<double>(bytes); }),
      .name_prefix = advisor::kAutonomousPrefix,
      .least_runs = kLeastRuns,
      .least_factor = kLeastFactor};
  const advisor::Advice advice = adviser_.Advise(workload, terms);
  for (const Trial& trial : adviser_.Try(advice, /*is_autonomous=*/true)) {
    const advisor::Recommendation& built = trial.recommendation;
    const bool is_kept = trial.rejection.empty();
    round.log.Add(is_kept ? Action::kCreate : Action::kReject, built.name,
                  is_kept ? WhyCreated(trial) : trial.rejection,
                  Join(built.served, " ", [](const auto* shape) { return KeyOfShape(shape->front()); }));
  }
}

}  // namespace mirrorlake::lake

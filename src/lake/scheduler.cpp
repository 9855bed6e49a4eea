#include "lake/scheduler.h"

#include <algorithm>
#include <condition_variable>
#include <thread>

#include "base/every.h"
#include "lake/autopilot.h"
#include "lake/lake_parts.h"
#include "lake/refresher.h"

namespace mirrorlake {
namespace {

using namespace std::chrono_literals;
using catalog::Reflection;

constexpr auto kPollInterval = 250ms;
/// The date, a macro of another reference and the like change without a commit.
constexpr std::int64_t kLongestRestMs = 60'000;
/// Queries that never let up must not hold a refresh back for good.
constexpr auto kLongestYield = 1s;
/// To look at a source is to list its files, or to ask its server.
constexpr std::int64_t kSourcePollMs = 5'000;

bool ReadsSource(const Reflection& reflection) {
  return std::ranges::any_of(reflection.materialization.inputs, [](const auto& input) {
    return !catalog::SourceOfKey(catalog::OwnKeyOf(input.first)).empty();
  });
}

}  // namespace

struct Scheduler::Parts {
  /// Nothing is due on a reference until then, unless it changes.
  struct Rest {
    catalog::ObjectId commit;
    catalog::Epoch reflections_version = 0;
    std::int64_t until_ms = 0;
  };

  /// It has a session of its own, as refreshes leave their settings in the other.
  struct Autonomous {
    explicit Autonomous(Lake::Parts& lake)
        : session(lake.database, catalog::kMainBranch),
          workloads(lake.jobs, session),
          refresher(lake.catalog, session, workloads, lake.clock),
          reflections(lake.catalog, session, workloads, refresher, lake.clock),
          adviser(lake.catalog, session, workloads, reflections,
                  [&lake](catalog::Job& job, const auto& work) { lake.RunJob(job, work); }),
          autopilot(lake.catalog, lake.autonomy, lake.jobs, session, adviser, lake.clock) {}

    engine::Session session;
    lake::Workloads workloads;
    lake::Refresher refresher;
    lake::Reflections reflections;
    lake::Adviser adviser;
    lake::Autopilot autopilot;
  };

  explicit Parts(Lake::Parts& opened)
      : lake(opened),
        session(lake.database, catalog::kMainBranch),
        workloads(lake.jobs, session),
        refresher(lake.catalog, session, workloads, lake.clock),
        autonomous(lake) {
    session.OnProgress([this](double) { Yield(); });
    autonomous.session.OnProgress([this](double) { Yield(); });
  }

  void Yield() const {
    const auto deadline = std::chrono::steady_clock::now() + kLongestYield;
    while (lake.running_statements > 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(1ms);
  }

  void RunDue(const std::stop_token& stop, const Listener& listen) {
    std::map<std::string, Rest> last_rests = std::exchange(rests, {});
    session.NoticeSources();
    for (const std::string& name : lake.catalog.store().ReferencesWithReflections(std::nullopt)) {
      Rest& rest = rests[name] = last_rests[name];
      if (catalog::IsSourceReference(name) && lake.clock() < rest.until_ms) continue;
      try {
        RunDueOn(name, rest, stop, listen);
      } catch (const Error& error) {
        // It may be dropped meanwhile, or its source be down.
        listen({.reference = name, .has_failed = true, .outcome = error.what()});
        rest.until_ms = lake.clock() + kLongestRestMs;
      }
    }
    autonomous.autopilot.RunIfDue(stop, [&](const catalog::Autonomy::Decision& decision) {
      listen({.reference = decision.reference,
              .reflection = decision.reflection,
              .outcome = std::format("{}: {}", decision.action, decision.reason)});
    });
    lake.Reclaim();
  }

  void RunDueOn(const std::string& name, Rest& rest, const std::stop_token& stop, const Listener& listen) {
    const std::optional<catalog::State> state = lake.catalog.Find(name);
    if (!state) return;
    const catalog::Reference& now = state->reference;
    if (rest.commit == now.commit && rest.reflections_version == now.reflections_version &&
        lake.clock() < rest.until_ms)
      return;
    rest = {now.commit, now.reflections_version, lake.clock() + kLongestRestMs};
    session.reference() = name;
    for (const Reflection* reflection : lake::InBuildOrder(*state->reflections)) {
      if (stop.stop_requested()) return;
      if (ReadsSource(*reflection)) rest.until_ms = std::min(rest.until_ms, lake.clock() + kSourcePollMs);
      rest.until_ms = std::min(rest.until_ms, Attend(*reflection, listen).value_or(rest.until_ms));
    }
  }

  /// Returns when to look at it again, if ever.
  std::optional<std::int64_t> Attend(const Reflection& listed, const Listener& listen) {
    const std::optional<std::int64_t> due = DueAt(listed.id);
    if (!due || *due > lake.clock()) return due;
    const Pin turn = lake.home.pins().TryTurn(lake::TurnToBuild(session.reference(), listed));
    // Another builder may have finished it between the look and the turn.
    if (!turn || DueAt(listed.id) != due) return due;
    Yield();
    Refresh(listed, listen);
    return due;
  }

  std::optional<std::int64_t> DueAt(const std::string& id) {
    const std::optional<catalog::State> state = lake.catalog.Find(session.reference());
    if (!state) return std::nullopt;
    const auto reflection = std::ranges::find(*state->reflections, id, &Reflection::id);
    if (reflection == state->reflections->end()) return std::nullopt;
    const catalog::Governance governance(*reflection, *state->policies);
    // Binding it is the dear part, and one that is not due when it is stale never is.
    const std::optional<std::int64_t> earliest = governance.DueAt({});
    if (!earliest || *earliest > lake.clock()) return earliest;
    if (lake::WaitsForAnother(lake.home.pins(), *state, *reflection)) return lake.clock() + 1;
    session.Adopt(reflection->materialization.settings);
    const engine::ReflectionHealth health = session.Examine(*reflection);
    return health.invalidity.empty() ? governance.DueAt(health.freshness) : std::nullopt;
  }

  /// For as long as the result lives, cancels the build of a reflection that is dropped or disabled.
  std::jthread Watch(const std::string& reference, const std::string& id) {
    return Every(kPollInterval, [this, reference, id] {
      try {
        const std::vector<Reflection> all = lake.catalog.store().GetReflections(reference);
        if (std::ranges::none_of(all, [&](const Reflection& each) { return each.id == id && each.enabled; }))
          session.Interrupt();
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the build will meet the same.
      }
    });
  }

  void Refresh(const Reflection& reflection, const Listener& listen) {
    const catalog::ContentPtr dataset = lake.catalog.Read(session.reference()).contents.Find(reflection.dataset_key);
    Report report{session.reference(), dataset ? dataset->FullName() : "", reflection.name};
    catalog::Job job{.query_type = "ACCELERATOR_CREATE",
                     .reference = report.reference,
                     .query = std::format("REFRESH REFLECTION '{}'", reflection.id)};
    try {
      lake.RunJob(job, [&] {
        const std::jthread watch = Watch(report.reference, reflection.id);
        std::vector<std::string> notices;
        const auto decision = refresher.Refresh(reflection.id, job, notices);
        job.acceleration_note = report.outcome = decision ? decision->ToText() : "";
      });
    } catch (const Error& error) {
      report.has_failed = true;
      report.outcome = error.what();
    }
    if (!report.outcome.empty()) listen(report);
  }

  Lake::Parts& lake;
  engine::Session session;
  lake::Workloads workloads;
  lake::Refresher refresher;
  Autonomous autonomous;
  std::map<std::string, Rest> rests;
};

std::string Scheduler::Report::ToText() const {
  const std::string named = dataset.empty() ? reflection : std::format("{} of {}", reflection, dataset);
  const std::string subject = reflection.empty() ? reference : std::format("{} at {}", named, reference);
  return std::format("{}{}: {}", has_failed ? "Cannot refresh " : "", subject, outcome);
}

Scheduler::Scheduler(Lake& lake) : parts_(std::make_unique<Parts>(*lake.parts_)) {}

Scheduler::~Scheduler() = default;

void Scheduler::RunDue(const Listener& listen) { parts_->RunDue({}, listen); }

void Scheduler::Run(const std::stop_token& stop, const Listener& listen) {
  const std::stop_callback cancel(stop, [&] {
    parts_->session.Interrupt();
    parts_->autonomous.session.Interrupt();
  });
  std::mutex mutex;
  std::condition_variable_any never;
  while (!stop.stop_requested()) {
    try {
      parts_->RunDue(stop, listen);
    } catch (const std::exception& error) {
      // The disk may be full for a while.
      listen({.reference = parts_->session.reference(), .has_failed = true, .outcome = error.what()});
    }
    std::unique_lock lock(mutex);
    never.wait_for(lock, stop, kPollInterval, [] { return false; });
  }
}

}  // namespace mirrorlake

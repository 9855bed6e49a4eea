#pragma once

#include "lake/workloads.h"

namespace mirrorlake::lake {

inline constexpr const char* kFirstBuild = "it had not been built before";

/// A materialization that the catalog does not have yet, with what keeps its files meanwhile.
struct Draft {
  Draft(const Storage& storage, Pins& pins) : staged(storage.files, pins) {}

  catalog::Materialization materialization;
  StagedFiles staged;
  std::optional<engine::Study> study;
  std::optional<catalog::State> donor;  ///< The reference whose files it shares, if any.
};

/// The turn that whoever builds a reflection has, in any process. It ends with a builder that dies.
std::string TurnToBuild(const std::string& reference, const catalog::Reflection& reflection);

/// Whether a reflection that it was built from is being built. It had better read that one than the tables.
bool WaitsForAnother(Pins& pins, const catalog::State& state, const catalog::Reflection& reflection);

/// Each after those that it was built from, and otherwise the detailed before the summaries that might read them.
std::vector<const catalog::Reflection*> InBuildOrder(const std::vector<catalog::Reflection>& all);

/// Builds and refreshes reflections of the reference that a session uses. It touches the catalog last, so what fails
/// leaves all as it was.
class Refresher {
 public:
  Refresher(catalog::Catalog& catalog, engine::Session& session, Workloads& workloads, const Clock& clock)
      : catalog_(catalog), session_(session), workloads_(workloads), clock_(clock) {}

  /// Makes all of its rows, unless another reference has them in the same layout. `draft` has the study, if it takes
  /// one.
  void Build(const catalog::Reflection& reflection, const catalog::Content& dataset, const engine::Binding& binding,
             Draft& draft, catalog::Job& job);

  /// The caller has its turn. It records what it did, or the failure that it throws. Nothing if the reflection is gone.
  std::optional<catalog::RefreshDecision> Refresh(const std::string& id, catalog::Job& job,
                                                  std::vector<std::string>& notices);

  /// Whether there have been refreshes since the last call, and all were incremental.
  bool TakeWasIncremental() {
    return std::exchange(methods_, {}) == std::set{catalog::RefreshDecision::Method::kIncremental};
  }

  /// Takes these materializations out of use until the next refresh, if the catalog can be written.
  void MarkDamaged(const std::vector<std::string>& materialization_ids);
  /// Does nothing if the reflection has been dropped meanwhile.
  void Edit(const std::string& reference, const catalog::Content& dataset, const std::string& id,
            const std::function<void(catalog::Reflection&)>& edit);

 private:
  /// Sets `draft`, unless there is nothing to do.
  catalog::RefreshDecision Renew(const catalog::Reflection& reflection, const catalog::State& state,
                                 const catalog::Content& dataset, std::optional<Draft>& draft, catalog::Job& job);
  /// Why nothing of its materialization can be kept. Empty if something may be.
  std::string WhyStartAfresh(const catalog::Reflection& reflection, const catalog::State& state);
  engine::Update TryMaintaining(const catalog::Reflection& reflection, Draft& draft, catalog::Job& job);
  bool Share(const catalog::Reflection& reflection, const engine::Binding& binding, Draft& draft);
  void Materialize(const catalog::Content& dataset, const catalog::ReflectionDefinition& definition, Draft& draft,
                   catalog::Job& job);
  void Stamp(std::int64_t start_ms, const catalog::Job& job, catalog::Materialization& built) const;

  catalog::Catalog& catalog_;
  engine::Session& session_;
  Workloads& workloads_;
  const Clock& clock_;
  std::set<catalog::RefreshDecision::Method> methods_;
};

}  // namespace mirrorlake::lake

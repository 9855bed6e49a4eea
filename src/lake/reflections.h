#pragma once

#include "lake/workloads.h"
#include "sql/statement.h"

namespace mirrorlake::lake {

/// Carries out one connection's reflection statements, on the reference that it uses. Each builds first and touches the
/// catalog last, so one that fails leaves nothing behind.
class Reflections {
 public:
  Reflections(catalog::Catalog& catalog, engine::Session& session, Workloads& workloads)
      : catalog_(catalog), session_(session), workloads_(workloads) {}

  /// Returns a sentence that says what was done.
  std::string Run(const sql::ReflectionStatement& statement, catalog::Job& job, std::vector<std::string>& notices);
  /// Takes these materializations out of use until the next refresh, if the catalog can be written.
  void MarkDamaged(const std::vector<std::string>& materialization_ids);

 private:
  /// What the handlers of one statement share.
  struct Task {
    const catalog::Content& dataset;
    catalog::Job& job;
    std::vector<std::string>& notices;
  };

  /// A materialization that the catalog does not have yet, with what keeps its files meanwhile.
  struct Draft {
    explicit Draft(Pins& pins) : staged(LocalFileSystem(), pins) {}

    catalog::Materialization materialization;
    StagedFiles staged;
    std::optional<engine::Study> study;
    std::optional<catalog::State> donor;  ///< The reference whose files it shares, if any.
  };

  std::string Apply(const sql::CreateReflection& create, const Task& task);
  std::string Apply(const sql::DropReflection& drop, const Task& task);
  std::string Apply(const sql::SetAcceleration& setting, const Task& task);
  std::string Apply(const sql::RefreshReflections& refresh, const Task& task);

  /// False if it was fresh.
  bool Refresh(const catalog::Reflection& reflection, const catalog::Content& dataset, const Task& task);
  /// False if no other reference has the same rows in the same layout.
  bool Share(const catalog::Reflection& reflection, const engine::Binding& binding, Draft& draft);
  void Build(const catalog::Content& dataset, const catalog::ReflectionDefinition& definition, Draft& draft,
             catalog::Job& job);
  /// Does nothing if the reflection has been dropped or replaced meanwhile.
  void Edit(const std::string& reference, const catalog::Content& dataset, const std::string& id,
            const std::function<void(catalog::Reflection&)>& edit);

  catalog::Catalog& catalog_;
  engine::Session& session_;
  Workloads& workloads_;
};

}  // namespace mirrorlake::lake

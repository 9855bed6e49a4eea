#pragma once

#include "lake/refresher.h"
#include "sql/statement.h"

namespace mirrorlake::lake {

/// Carries out one connection's reflection statements, on the reference that it uses.
class Reflections {
 public:
  Reflections(catalog::Catalog& catalog, engine::Session& session, Workloads& workloads, Refresher& refresher,
              const Clock& clock)
      : catalog_(catalog), session_(session), workloads_(workloads), refresher_(refresher), clock_(clock) {}

  /// Returns a sentence that says what was done.
  std::string Run(const sql::ReflectionStatement& statement, catalog::Job& job, std::vector<std::string>& notices);

 private:
  /// What the handlers of one statement share.
  struct Task {
    const catalog::Content& dataset;
    catalog::Job& job;
    std::vector<std::string>& notices;
    std::string home;  ///< The lake's reference, if the dataset is a source's. Its views may read that too.
  };

  std::string Apply(const sql::CreateReflection& create, const Task& task);
  std::string Apply(const sql::DropReflection& drop, const Task& task);
  std::string Apply(const sql::SetAcceleration& setting, const Task& task);
  std::string Apply(const sql::RenameReflection& rename, const Task& task);
  std::string Apply(const sql::RefreshReflections& refresh, const Task& task);
  std::string Apply(const sql::SetRefresh& setting, const Task& task);
  std::string Apply(const sql::RouteReflections& route, const Task& task);
  std::string Apply(const sql::SetMaxStaleness& setting, const Task& task);

  /// What came of the refreshes of one statement, for people.
  struct Outcomes {
    std::vector<std::string> done;
    std::vector<std::string> decisions;
    std::vector<std::string> failures;
  };

  void RefreshDependents(bool is_async, const Task& task, Outcomes& outcomes);
  /// Refuses a reflection on a database that could never be used, or could not be checked.
  void CheckVersionless(const catalog::Reflection& reflection, const engine::Binding& binding);
  /// Leaves a refresh to the scheduler.
  void Request(const catalog::State& state, const catalog::Reflection& reflection);
  Pin AwaitTurn(const catalog::Reflection& reflection);

  catalog::Catalog& catalog_;
  engine::Session& session_;
  Workloads& workloads_;
  Refresher& refresher_;
  const Clock& clock_;
};

}  // namespace mirrorlake::lake

#pragma once

#include "engine/engine.h"
#include "sql/statement.h"

namespace mirrorlake::lake {

/// Carries out one connection's reflection statements. Each builds first and touches the catalog last, so one that
/// fails leaves nothing behind.
class Reflections {
 public:
  Reflections(catalog::Catalog& catalog, std::string reference, engine::Session& session)
      : catalog_(catalog), reference_(std::move(reference)), session_(session) {}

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

  std::string Apply(const sql::CreateReflection& create, const Task& task);
  std::string Apply(const sql::DropReflection& drop, const Task& task);
  std::string Apply(const sql::SetAcceleration& setting, const Task& task);
  std::string Apply(const sql::RefreshReflections& refresh, const Task& task);

  /// False if it was fresh.
  bool Refresh(const catalog::Reflection& reflection, const catalog::Content& dataset, catalog::Job& job);
  catalog::Materialization Build(const catalog::Content& dataset, const catalog::ReflectionDefinition& definition,
                                 StagedFiles& staged, catalog::Job& job);
  /// Does nothing if the reflection has been dropped or replaced meanwhile, and then returns false.
  bool Edit(const catalog::Reflection& reflection, const std::function<void(catalog::Reflection&)>& edit);

  catalog::Catalog& catalog_;
  std::string reference_;
  engine::Session& session_;
};

}  // namespace mirrorlake::lake

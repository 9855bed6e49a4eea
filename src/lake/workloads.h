#pragma once

#include "base/scoped_value.h"
#include "catalog/job_log.h"
#include "engine/engine.h"

namespace mirrorlake::lake {

inline constexpr std::string_view kWorkloadExtension = ".workload.json";

/// Finds the statements that layouts and advice learn from.
class Workloads {
 public:
  Workloads(catalog::JobLog& jobs, engine::Session& session) : jobs_(jobs), session_(session) {}

  /// From the clause's file or the job history. Nothing if there is no clause; an error if there is no statement.
  std::optional<engine::Study> Open(const std::optional<catalog::WorkloadClause>& clause);
  /// For as long as the result lives, `Open` gives these statements, whatever its clause names.
  ScopedValue<const sql::Workload*> Substitute(const sql::Workload& workload) { return {substitute_, &workload}; }
  /// A file's statements, or those of the jobs that the session's user may see. It may be empty.
  sql::Workload ForAdvice(const std::optional<std::string>& file);
  /// Fails if that user may see no such job.
  std::vector<catalog::Job> JobsWithIds(const std::vector<std::string>& ids);

  /// A materialization keeps the statements that it was laid out for, so that a refresh needs no file and no history.
  void Save(const engine::Study& study, StagedFiles& staged, catalog::Materialization& materialization);
  /// An optional study of those, or of the history if they are lost.
  std::optional<engine::Study> Reopen(const catalog::Reflection& reflection);

 private:
  sql::Workload History();

  catalog::JobLog& jobs_;
  engine::Session& session_;
  const sql::Workload* substitute_ = nullptr;
};

/// Whether a user's statement has read the lake or changed a table's rows.
bool IsPartOfWorkload(const catalog::Job& job);
/// Of those jobs that are.
sql::Workload WorkloadOf(const std::vector<catalog::Job>& jobs);

/// Tells what became of the statements.
void AddNotice(const std::optional<engine::Study>& study, std::vector<std::string>& notices);

}  // namespace mirrorlake::lake

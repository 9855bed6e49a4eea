#include "lake/workloads.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "sql/cursor.h"
#include "sql/effects.h"

namespace mirrorlake::lake {

bool IsPartOfWorkload(const catalog::Job& job) {
  if (job.status != "COMPLETED" || job.query_type.starts_with("ACCELERATOR")) return false;
  const sql::Cursor start(job.query);
  if (start.SeesAny("PREPARE") || sql::TableWrittenBy(job.query)) return true;
  return !job.queried_datasets.empty() &&
         !start.SeesAny("ALTER", "CREATE", "OPTIMIZE", "INSERT", "EXPLAIN", "EXECUTE", "COPY");
}

sql::Workload WorkloadOf(const std::vector<catalog::Job>& jobs) {
  sql::Workload workload;
  for (const catalog::Job& job : jobs) {
    if (IsPartOfWorkload(job)) workload.Add({.text = job.query, .search_path = job.search_path});
  }
  return workload;
}

sql::Workload Workloads::History() {
  std::vector<catalog::Job> jobs = jobs_.Recent();
  std::erase_if(jobs, [](const catalog::Job& job) { return sql::Cursor(job.query).SeesAny("INSERT", "COPY"); });
  return WorkloadOf(jobs);
}

sql::Workload Workloads::ForAdvice(const std::optional<std::string>& file) {
  if (file) return session_.ReadWorkloadFile(*file);
  std::vector<catalog::Job> jobs = jobs_.Recent();
  std::erase_if(jobs, [&](const catalog::Job& job) { return !session_.user().Oversees(job.user); });
  return WorkloadOf(jobs);
}

std::vector<catalog::Job> Workloads::JobsWithIds(const std::vector<std::string>& ids) {
  std::vector<catalog::Job> jobs;
  for (const std::string& id : ids) {
    std::optional<catalog::Job> job = jobs_.Find(id);
    if (!job || !session_.user().Oversees(job->user)) Fail(ErrorKind::kInvalid, "There is no job {}", Literal(id));
    jobs.push_back(*std::move(job));
  }
  return jobs;
}

std::optional<engine::Study> Workloads::Open(const std::optional<catalog::WorkloadClause>& clause) {
  if (!clause) return std::nullopt;
  if (substitute_ != nullptr) return engine::Study{*clause, *substitute_, /*is_optional=*/true};
  engine::Study study{*clause, clause->file ? session_.ReadWorkloadFile(*clause->file) : History()};
  if (study.workload.shapes().empty()) {
    Fail(ErrorKind::kInvalid, "The workload is empty: {} has no {}", clause->Source(),
         clause->file ? "statement" : "query of the lake's tables. Run some, or name a file of them with FROM");
  }
  return study;
}

void Workloads::Save(const engine::Study& study, StagedFiles& staged, catalog::Materialization& materialization) {
  nlohmann::json entries = nlohmann::json::array();
  for (const auto& [text, weight, search_path] : study.findings.useful) entries.push_back({text, weight, search_path});
  if (entries.empty()) return;
  const Path folder = (session_.storage().root / materialization.metadata_file).parent_path();
  const std::string contents = entries.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  materialization.workload_file =
      staged.Write(folder, "", kWorkloadExtension, contents).lexically_relative(session_.storage().root);
}

std::optional<engine::Study> Workloads::Reopen(const catalog::Reflection& reflection) {
  if (!reflection.definition.layout.workload) return std::nullopt;
  engine::Study study{.clause = *reflection.definition.layout.workload, .is_optional = true};
  try {
    const std::string contents =
        ReadChecked(session_.storage().files, session_.storage().root / reflection.materialization.workload_file);
    for (const nlohmann::json& entry : nlohmann::json::parse(contents))
      study.workload.Add({entry.at(0), entry.at(1), entry.at(2)});
  } catch (const std::exception&) {
    study.clause.file.reset();
    study.workload = History();
  }
  return study;
}

void AddNotice(const std::optional<engine::Study>& study, std::vector<std::string>& notices) {
  // CREATE TABLE IF NOT EXISTS may have had nothing to do.
  if (study && !study->findings.useful.empty()) notices.push_back(study->Summary());
  if (study && study->findings.has_few_rows) {
    notices.emplace_back(
        "There are too few rows to learn much from. Once there are more, OPTIMIZE TABLE ... LAYOUT BY WORKLOAD lays a "
        "table out again. A reflection learns anew at the refresh that finds it four times as large");
  }
}

}  // namespace mirrorlake::lake

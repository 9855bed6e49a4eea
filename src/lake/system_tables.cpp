#include "lake/system_tables.h"

#include <cmath>

#include "base/text.h"
#include "catalog/records.h"
#include "lake/autonomy_tables.h"
#include "lake/engines.h"
#include "lake/layout_tables.h"
#include "lake/needed_files.h"
#include "lake/reflection_listing.h"
#include "lake/sources.h"
#include "lake/system_columns.h"
#include "lake/table_functions.h"
#include "lake/users.h"

namespace mirrorlake::lake {
namespace {

using catalog::Job;
using catalog::Reflection;
using Listed = ListedReflection;
using enum SystemTable::Type;

Value OrNull(const std::string& text) { return text.empty() ? Value() : text; }
Value OrNull(const std::optional<std::int64_t>& number) { return number ? Value(*number) : Value(); }

std::vector<const catalog::State*> StatesWithReflections(const SystemView& view) {
  std::vector<const catalog::State*> states;
  for (const std::string& reference : view.catalog.store().ReferencesWithReflections(std::nullopt)) {
    if (const catalog::State* state = view.state_of(reference)) states.push_back(state);
  }
  return states;
}

std::string MethodOf(const Listed& reflection) {
  if (!reflection.definition.target_key.empty() || reflection.materialization.id.empty()) return "NONE";
  return reflection.materialization.series_ordinal > 0 ? "INCREMENTAL" : "FULL";
}

Value CurrentAsOf(const Listed& reflection) {
  return reflection.materialization.id.empty() ? Value() : reflection.CurrentAsOf();
}

std::string DisplayOf(const Listed& reflection) {
  const catalog::ReflectionDefinition& definition = reflection.definition;
  return definition.kind == catalog::ReflectionKind::kRaw && definition.display.empty()
             ? "*"
             : Join(definition.display, ", ");
}

SystemTable ReflectionsTable(catalog::JobLog& jobs) {
  using R = const Listed&;
  static constexpr std::array kKinds = {"RAW", "AGGREGATION", "EXTERNAL"};
  const auto list = [&jobs](const SystemView& view) { return ListReflections(view, jobs.RecentUses()); };
  return TableOf<Listed>(
      "reflections", list,
      {{"reflection_id", kText, &Listed::id},
       {"reflection_name", kText, &Listed::name},
       {"type", kText, [](R r) { return kKinds.at(static_cast<std::size_t>(r.definition.kind)); }},
       {"status", kText, &Listed::Status},
       {"created_at", kTime, &Listed::created_ms},
       {"updated_at", kTime, &Listed::updated_ms},
       {"dataset_id", kText, &Listed::dataset_id},
       {"dataset_name", kText, [](R r) { return r.dataset->FullName(); }},
       {"dataset_type", kText,
        [](R r) { return r.dataset->kind == catalog::ContentKind::kView ? "VIRTUAL_DATASET" : "PHYSICAL_DATASET"; }},
       {"reference", kText, &Listed::reference},
       {"display_columns", kText, DisplayOf},
       {"dimensions", kText, [](R r) { return Join(r.definition.dimensions, ", ", &catalog::Dimension::column); }},
       {"measures", kText, [](R r) { return Join(r.definition.measures, ", ", &catalog::Measure::column); }},
       {"partition_columns", kText,
        [](R r) { return Join(r.definition.layout.partition_by, ", ", &catalog::PartitionTerm::ToSql); }},
       {"sort_columns", kText, [](R r) { return Join(r.definition.layout.sort_by, ", "); }},
       {"external_reflection", kText, [](R r) { return r.target ? Value(r.target->FullName()) : Value(); }},
       {"considered_count", kInteger, [](R r) { return r.use.considered; }},
       {"matched_count", kInteger, [](R r) { return r.use.matched; }},
       {"accelerated_count", kInteger, [](R r) { return r.use.accelerated; }},
       {"num_failures", kInteger, &Listed::failures},
       {"last_failure_message", kText, [](R r) { return OrNull(r.Failure()); }},
       {"refresh_status", kText, &Listed::refresh_status},
       {"acceleration_status", kText, [](R r) { return r.is_available ? "AVAILABLE" : "NONE"; }},
       {"refresh_method", kText, MethodOf},
       {"is_fresh", kBoolean, &Listed::is_fresh},
       {"available_until", kTime, [](R r) { return OrNull(r.expires_ms); }},
       {"next_refresh", kTime, [](R r) { return OrNull(r.due_ms); }},
       {"last_refresh_decision", kText,
        [](R r) { return r.last_refresh.reason.empty() ? Value() : r.last_refresh.ToText(); }},
       {"last_refresh_from_table", kTime, CurrentAsOf},
       {"record_count", kInteger, [](R r) { return r.materialization.rows; }},
       {"current_footprint_bytes", kInteger, [](R r) { return r.materialization.bytes; }},
       {"last_refresh_duration_millis", kInteger, [](R r) { return r.materialization.duration_ms; }},
       {"last_refresh_finished", kTime,
        [](R r) { return r.materialization.id.empty() ? Value() : r.materialization.created_ms; }}});
}

SystemTable MaterializationsTable(const Path& root) {
  using R = const Listed&;
  const auto list = [](const SystemView& view) {
    std::vector<Listed> listed = ListReflections(view, {});
    std::erase_if(listed, [](R r) { return r.materialization.id.empty(); });
    return listed;
  };
  return TableOf<Listed>(
      "materializations", list,
      {{"reflection_id", kText, &Listed::id},
       {"materialization_id", kText, [](R r) { return r.materialization.id; }},
       {"reference", kText, &Listed::reference},
       {"created", kTime, [](R r) { return r.materialization.created_ms; }},
       {"size_bytes", kInteger, [](R r) { return r.materialization.bytes; }},
       {"last_refresh_from_pds", kTime, CurrentAsOf},
       {"expires", kTime, [](R r) { return OrNull(r.expires_ms); }},
       {"series_id", kText, [](R r) { return FolderOf(r.materialization.metadata_file).filename().string(); }},
       {"series_ordinal", kInteger, [](R r) { return r.materialization.series_ordinal; }},
       {"init_refresh_job_id", kText, [](R r) { return r.materialization.job_id; }},
       {"join_analysis", kText, [](R r) { return catalog::Encode(r.materialization.joins); }},
       {"state", kText, [](R r) { return r.materialization.damaged ? "FAILED" : "DONE"; }},
       {"failure_msg", kText,
        [](R r) { return r.materialization.damaged ? Value("A query could not read its files") : Value(); }},
       {"last_refresh_finished", kTime, [](R r) { return r.materialization.created_ms; }},
       {"last_refresh_duration_millis", kInteger, [](R r) { return r.materialization.duration_ms; }},
       {"metadata_file", kText, [root](R r) { return (root / r.materialization.metadata_file).string(); }}});
}

SystemTable JobsTable(const char* name, std::function<std::vector<Job>()> all) {
  const auto finished_ms = [](const Job& job) {
    return job.status == "RUNNING" ? Value() : job.submitted_ms + std::lround(job.elapsed_ms);
  };
  const auto list = [all = std::move(all)](const SystemView& view) {
    std::vector<Job> jobs = all();
    std::erase_if(jobs, [&](const Job& job) { return !view.user.Oversees(job.user); });
    return jobs;
  };
  SystemTable table =
      TableOf<Job>(name, list,
                   {{"job_id", kText, &Job::id},
                    {"status", kText, &Job::status},
                    {"query_type", kText, &Job::query_type},
                    {"user_name", kText, [](const Job& job) { return OrNull(job.user); }},
                    {"reference", kText, &Job::reference},
                    {"engine", kText, [](const Job& job) { return OrNull(job.engine); }},
                    {"query", kText, &Job::query},
                    {"queried_datasets", kTexts, &Job::queried_datasets},
                    {"accelerated", kBoolean, [](const Job& job) { return !job.reflections.empty(); }},
                    {"reflections", kTexts, &Job::reflections},
                    {"starflake", kBoolean, &Job::starflake},
                    {"compensated", kBoolean, &Job::compensated},
                    {"staleness_ms", kInteger, &Job::staleness_ms},
                    {"acceleration_note", kText, [](const Job& job) { return OrNull(job.acceleration_note); }},
                    {"error_msg", kText, [](const Job& job) { return OrNull(job.error); }},
                    {"submitted_ts", kTime, &Job::submitted_ms},
                    {"submitted_epoch_millis", kInteger, &Job::submitted_ms},
                    {"final_state_ts", kTime, finished_ms},
                    {"final_state_epoch_millis", kInteger, finished_ms},
                    {"elapsed_ms", kReal, &Job::elapsed_ms},
                    {"rows_returned", kInteger, &Job::rows_returned},
                    {"rows_scanned", kInteger, &Job::rows_scanned},
                    {"rows_total", kInteger, &Job::rows_total},
                    {"blocks_scanned", kInteger, &Job::blocks_scanned},
                    {"blocks_skipped", kInteger, &Job::blocks_skipped},
                    {"files_skipped", kInteger, &Job::files_skipped}});
  return WithEmpty(std::move(table), {{"scanned_datasets", kTexts},
                                      {"attempt_count", kInteger},
                                      {"planning_start_ts", kTime},
                                      {"planning_start_epoch_millis", kInteger},
                                      {"execution_start_ts", kTime},
                                      {"execution_start_epoch_millis", kInteger},
                                      {"planner_estimated_cost", kReal},
                                      {"bytes_scanned", kInteger},
                                      {"bytes_returned", kInteger},
                                      {"execution_cpu_time_millis", kInteger},
                                      {"queue_name", kText}});
}

catalog::ContentPtr FindInput(const SystemView& view, const catalog::State& own, const std::string& key) {
  const std::size_t mark = key.find(catalog::kReferenceMark);
  const catalog::State* home = mark == std::string::npos ? &own : view.state_of(key.substr(0, mark));
  return home != nullptr ? home->contents.Find(catalog::OwnKeyOf(key)) : nullptr;
}

/// The tables that each reflection is made from, and the reflections that its build read.
SystemTable DependenciesTable() {
  using Dependency = std::array<std::string, 4>;
  const auto list = [](const SystemView& view) {
    std::vector<Dependency> rows;
    for (const catalog::State* state : StatesWithReflections(view)) {
      std::map<std::string, std::string> names;
      for (const Reflection& reflection : *state->reflections) names[reflection.id] = reflection.name;
      for (const Reflection& reflection : *state->reflections) {
        for (const auto& [key, version] : reflection.materialization.inputs) {
          if (const catalog::ContentPtr table = FindInput(view, *state, key))
            rows.push_back({reflection.id, table->id, "DATASET", table->FullName()});
        }
        for (const std::string& id : reflection.materialization.built_from) {
          if (names.contains(id)) rows.push_back({reflection.id, id, "REFLECTION", names[id]});
        }
      }
    }
    return rows;
  };
  std::vector<Column<Dependency>> columns;
  for (const char* name : {"reflection_id", "dependency_id", "dependency_type", "dependency_path"}) {
    columns.push_back({name, kText, [i = columns.size()](const Dependency& row) { return row.at(i); }});
  }
  return TableOf<Dependency>("reflection_dependencies", list, std::move(columns));
}

/// Those that have been set, on any reference.
SystemTable PoliciesTable() {
  struct Set : catalog::Policy {
    std::string reference;
    std::string dataset;
  };
  const auto list = [](const SystemView& view) {
    std::vector<Set> rows;
    for (const std::string& reference : view.catalog.store().ReferencesWithPolicies()) {
      const catalog::State* state = view.state_of(reference);
      if (state == nullptr) continue;
      for (const auto& [key, policy] : *state->policies) {
        const catalog::ContentPtr dataset = state->contents.Find(key, policy.dataset_id);
        const bool is_own = catalog::SourceOfKey(key) == catalog::SourceOfReference(reference);
        const bool is_set = policy.refresh.kind != catalog::RefreshRule::Kind::kUnset || policy.max_staleness_ms ||
                            !policy.engine.empty();
        if (dataset && is_own && is_set) rows.push_back({policy, reference, dataset->FullName()});
      }
    }
    return rows;
  };
  static constexpr std::array kKinds = {"", "ON CHANGE", "PERIOD", "SCHEDULE", "NEVER"};
  static constexpr auto kSeconds = [](std::int64_t millis) { return Value(static_cast<double>(millis) / 1000); };
  using R = const Set&;
  return TableOf<Set>(
      "refresh_policies", list,
      {{"reference", kText, &Set::reference},
       {"dataset_name", kText, &Set::dataset},
       {"refresh_policy", kText, [](R r) { return OrNull(kKinds.at(static_cast<std::size_t>(r.refresh.kind))); }},
       {"refresh_period_seconds", kReal,
        [](R r) { return r.refresh.period_ms > 0 ? kSeconds(r.refresh.period_ms) : Value(); }},
       {"refresh_schedule", kText, [](R r) { return OrNull(r.refresh.schedule); }},
       {"expire_after_seconds", kReal,
        [](R r) { return r.refresh.expiry_ms > 0 ? kSeconds(r.refresh.expiry_ms) : Value(); }},
       {"max_staleness_seconds", kReal,
        [](R r) { return r.max_staleness_ms ? kSeconds(*r.max_staleness_ms) : Value(); }},
       {"engine", kText, [](R r) { return OrNull(r.engine); }}});
}

/// Where other engines find each table.
SystemTable TablesTable(const Path& root) {
  const auto list = [](const SystemView& view) {
    std::vector<catalog::Content> tables;
    for (const auto& [key, content] : view.state.contents.All()) {
      if (content->kind == catalog::ContentKind::kTable) tables.push_back(*content);
    }
    return tables;
  };
  return TableOf<catalog::Content>(
      "tables", list,
      {{"schema_name", kText, &catalog::Content::schema},
       {"table_name", kText, &catalog::Content::name},
       {"metadata_file", kText, [root](const catalog::Content& table) { return (root / table.definition).string(); }}});
}

}  // namespace

std::vector<SystemTable> SystemTables(const Storage& storage, catalog::JobLog& jobs, catalog::Accounts& accounts,
                                      catalog::Autonomy& autonomy) {
  std::vector<SystemTable> tables = {
      WithEmpty(ReflectionsTable(jobs),
                {{"distribution_columns", kText}, {"arrow_cache", kBoolean}, {"total_footprint_bytes", kInteger}}),
      MaterializationsTable(storage.root),
      PoliciesTable(),
      SourcesTable(),
      EnginesTable(),
      DependenciesTable(),
      JobsTable("jobs", [&jobs] { return jobs.Running(); }),
      JobsTable("jobs_recent", [&jobs] { return jobs.Recent(); }),
      UsersTable(accounts),
      TablesTable(storage.root)};
  std::ranges::move(AutonomyTables(autonomy), std::back_inserter(tables));
  std::ranges::move(LayoutTables(jobs), std::back_inserter(tables));
  std::ranges::move(TableFunctions(), std::back_inserter(tables));
  return tables;
}

}  // namespace mirrorlake::lake

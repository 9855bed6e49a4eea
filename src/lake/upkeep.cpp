#include "lake/upkeep.h"

#include "lake/statement_context.h"
#include "lake/text_rows.h"
#include "lake/vacuum.h"

namespace mirrorlake::lake {
namespace {

/// Dremio's default.
constexpr std::int64_t kRetentionMicros = 5 * kMicrosPerDay;

std::vector<ResultColumn> OptimizeColumns() {
  return {CountColumn("rewritten_data_files_count"), CountColumn("rewritten_delete_files_count"),
          CountColumn("new_data_files_count")};
}

std::vector<ResultColumn> VacuumColumns() {
  return {CountColumn("expired_commits_count"),
          CountColumn("deleted_files_count"),
          CountColumn("deleted_bytes"),
          {"dry_run", "BOOLEAN"}};
}

struct UpkeepHandler {
  std::unique_ptr<Rows> operator()(const sql::OptimizeTable& optimize) const {
    const StatementContext context(session, optimize.context, session.SourceOf(optimize.table));
    const catalog::ContentPtr table = session.FindDataset(optimize.table);
    std::optional<engine::Study> study = workloads.Open(optimize.workload);
    const engine::Compacted done = session.Optimize(*table, optimize.compaction, study ? &*study : nullptr, result.job);
    AddNotice(study, result.notices);
    return TextRows(OptimizeColumns(), {std::to_string(done.data_files), std::to_string(done.delete_files),
                                        std::to_string(done.new_files)});
  }

  std::unique_ptr<Rows> operator()(const sql::RollbackTable& rollback) const {
    const StatementContext context(session, rollback.context, session.SourceOf(rollback.table));
    const catalog::ContentPtr table = session.FindDataset(rollback.table);
    return Done(std::format("Rolled {} back: {} rows", table->FullName(), session.RollBack(*table, rollback.to)));
  }

  std::unique_ptr<Rows> operator()(const sql::VacuumCatalog& vacuum) const {
    const catalog::Retention retention{
        .since_us = vacuum.older_than ? session.MicrosOf(*vacuum.older_than) : NowMicros() - kRetentionMicros,
        .last_commits = std::max<std::int64_t>(vacuum.retain_last, 1)};
    Vacuumed done = Vacuum(home, catalog, retention, vacuum.is_dry_run);
    result.notices = std::move(done.notices);
    return TextRows(VacuumColumns(), {std::to_string(done.expired_commits), std::to_string(done.files),
                                      std::to_string(done.bytes), vacuum.is_dry_run ? "true" : "false"});
  }

  const Home& home;
  catalog::Catalog& catalog;
  engine::Session& session;
  Workloads& workloads;
  Result& result;
};

}  // namespace

void RunUpkeepStatement(const Home& home, catalog::Catalog& catalog, engine::Session& session, Workloads& workloads,
                        const sql::UpkeepStatement& statement, Result& result) {
  CheckOutsideTransaction(session, "OPTIMIZE, ROLLBACK TABLE and VACUUM cannot run");
  result.rows = std::visit(UpkeepHandler{home, catalog, session, workloads, result}, statement);
}

std::unique_ptr<Rows> DescribeUpkeep(const sql::UpkeepStatement& statement) {
  if (std::holds_alternative<sql::RollbackTable>(statement)) return Done("");
  return TextRows(std::holds_alternative<sql::OptimizeTable>(statement) ? OptimizeColumns() : VacuumColumns(), {});
}

}  // namespace mirrorlake::lake

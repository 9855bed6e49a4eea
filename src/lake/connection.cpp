#include "base/overloaded.h"
#include "lake/advice_statements.h"
#include "lake/connection_parts.h"
#include "lake/engines.h"
#include "lake/permissions.h"
#include "lake/references.h"
#include "lake/sources.h"
#include "lake/statement_context.h"
#include "lake/text_rows.h"
#include "lake/upkeep.h"
#include "lake/users.h"
#include "sql/secrets.h"

namespace mirrorlake {
namespace {

lake::StatementContext ContextOf(engine::Session& session, const sql::EngineStatement& statement) {
  const bool has_context = !statement.context.IsDefault() && !statement.target.empty();
  return {session, statement.context, has_context ? session.SourceOf(statement.target) : ""};
}

std::unique_ptr<Rows> VerdictRows(const std::vector<catalog::Profile::Verdict>& verdicts) {
  lake::TextCells cells;
  for (const auto& verdict : verdicts) cells.insert(cells.end(), {verdict.reflection, verdict.outcome, verdict.reason});
  return lake::TextRows({{"reflection"}, {"outcome"}, {"reason"}}, std::move(cells));
}

}  // namespace

Connection::Parts::Parts(Lake::Parts& opened, const std::string& name, const catalog::User& user)
    : lake(opened),
      session(lake.database, lake.catalog.Read(catalog::IsSourceReference(name) ? "" : name).reference.name, user),
      workloads(lake.jobs, session),
      refresher(lake.catalog, session, workloads, lake.clock),
      reflections(lake.catalog, session, workloads, refresher, lake.clock),
      adviser(lake.catalog, session, workloads, reflections,
              [this](catalog::Job& job, const auto& work) { lake.RunJob(job, work); }) {}

void Connection::Parts::Run(const Request& request, Result& result) {
  sql::Statement parsed = sql::Parse(request.statement);
  lake::CheckPermitted(parsed, session.user());
  session.NoticeSources();
  if (const auto* show = std::get_if<sql::ShowDatasets>(&parsed)) parsed = lake::QueryFor(lake.catalog, session, *show);
  if (const auto* query = std::get_if<sql::AdviceQuery>(&parsed))
    parsed =
        sql::EngineStatement{sql::Translate(lake::WithRecommendations(adviser, workloads, *query, result.notices))};
  bool is_query = false;
  if (const auto* statement = std::get_if<sql::EngineStatement>(&parsed)) {
    is_query = RunInEngine(*statement, request, result);
  } else {
    result.is_maintenance = true;
    RunOwn(parsed, result);
    result.job.rows_returned = result.rows->count();
    if (request.reader) request.reader(*session.StreamOf(*std::exchange(result.rows, nullptr)));
  }
  // Any statement but a query may have retired a materialization, or ended a transaction that held one back.
  if (refresher.TakeWasIncremental()) {
    // That leaves little to free, and removing it would be a third of the refresh's time.
    lake.ReclaimMeanwhile();
  } else if (!is_query) {
    lake.Reclaim();
  }
}

bool Connection::Parts::RunInEngine(const sql::EngineStatement& statement, const Request& request, Result& result) {
  const Pin running = lake.CountAsRunning();
  const lake::StatementContext context = ContextOf(session, statement);
  if (!statement.target.empty()) session.CheckInLake(statement.target);
  std::optional<engine::Study> study = workloads.Open(statement.layout.workload);
  bool is_query = false;
  const auto note = [&](const Rows& rows) {
    is_query = rows.kind() == Rows::Kind::kData;
    result.job.rows_returned = rows.count();
  };
  const RowReader reader = [&](RowStream& rows) {
    const Pin however_it_ends(nullptr, [&](void*) { note(rows); });
    request.reader(rows);
  };
  engine::RunOptions options{.layout = statement.layout,
                             .study = study ? &*study : nullptr,
                             .is_last = request.is_last,
                             .arguments = {request.upload, request.parameter_row},
                             .reader = request.reader ? &reader : nullptr};
  try {
    result.rows = session.Run(statement.sql, options, result.job);
    refresher.MarkDamaged(session.DamagedMaterializations());
  } catch (const Error& error) {
    refresher.MarkDamaged(session.DamagedMaterializations());
    // Whatever the cause, the plain plan has the last word on whether a query fails.
    const bool can_retry = !session.InTransaction() && !error.EndsAllWork() && error.kind() != ErrorKind::kConflict &&
                           result.job.rows_returned == 0 && !engine::IsStrict();
    if (result.job.reflections.empty() || !can_retry) throw;
    result.job.acceleration_note =
        std::format("The query failed on its reflections, so the tables were read: {}", error.what());
    options.may_use_reflections = false;
    result.rows = session.Run(statement.sql, options, result.job);
  }
  if (result.rows) note(*result.rows);
  lake::AddNotice(study, result.notices);
  if (!result.job.acceleration_note.empty()) result.notices.push_back(result.job.acceleration_note);
  return is_query;
}

void Connection::Parts::RunOwn(const sql::Statement& statement, Result& result) {
  std::unique_ptr<Rows>& rows = result.rows;
  const Overloaded run{
      [&](const sql::ReflectionStatement& each) {
        rows = lake::Done(reflections.Run(each, result.job, result.notices));
      },
      [&](const sql::ExplainReflections& each) { rows = VerdictRows(session.ExplainReflections(each.query)); },
      [&](const sql::ReferenceStatement& each) {
        rows = lake::RunReferenceStatement(lake.catalog, session, session.SourceOf({}), each);
      },
      [&](const sql::InSource& in) {
        const std::string source = in.source == catalog::kCatalogName ? "" : in.source;
        rows = lake::RunReferenceStatement(lake.catalog, session, source, in.statement);
      },
      [&](const sql::SourceStatement& each) {
        rows = lake::Done(lake::RunSourceStatement(lake.home, lake.catalog, session, each));
      },
      [&](const sql::UpkeepStatement& each) {
        // A vacuum must not meet the reclaiming that a refresh has left running, which holds files back.
        lake.Reclaim();
        lake::RunUpkeepStatement(lake.home, lake.catalog, session, workloads, each, result);
      },
      [&](const sql::UserStatement& each) { rows = lake::Done(lake::RunUserStatement(lake.accounts, session, each)); },
      [&](const sql::AdviceStatement& each) { lake::RunAdviceStatement(adviser, workloads, each, result); },
      [&](const sql::ManageEngine& each) {
        rows = lake::Done(lake::ManageEngines(lake.catalog.store(), session, each));
      },
      [&](const sql::SetAutonomy& each) {
        lake::CheckOutsideTransaction(session, "Autonomous mode cannot be set");
        rows = lake::Done(lake::SetAutonomy(lake.autonomy, each));
      },
      [](const auto&) { Fail(ErrorKind::kInternal, "This statement is the engine's"); }};
  std::visit(run, statement);
}

Connection::Connection(Lake& lake, const std::string& reference, const catalog::User& user)
    : parts_(std::make_unique<Parts>(*lake.parts_, reference, user)) {}

Connection::~Connection() = default;

Result Connection::Execute(std::string_view statement) {
  Result result;
  Execute({.statement = statement}, result);
  return result;
}

void Connection::Execute(const Request& request, Result& result) {
  const bool is_secret = sql::HoldsSecret(request.statement);
  result = {.job = {.id = request.job_id,
                    .user = parts_->session.user().name,
                    .query_type = request.query_type,
                    .reference = reference(),
                    .query = is_secret ? "(a statement that holds a secret)" : std::string(request.statement)}};
  const auto run = [&] { parts_->Run(request, result); };
  // DuckDB's messages quote the statement.
  request.is_logged ? parts_->lake.RunJob(result.job, run, /*logs_error=*/!is_secret) : run();
}

void Connection::Describe(std::string_view statement, const std::function<void(RowStream&, RowStream&)>& describe) {
  engine::Session& session = parts_->session;
  sql::Statement parsed = sql::Parse(statement);
  lake::CheckPermitted(parsed, session.user());
  session.NoticeSources();
  if (const auto* query = std::get_if<sql::AdviceQuery>(&parsed))
    parsed = sql::EngineStatement{sql::Translate(lake::WithRows(*query, {}))};
  if (const auto* engines = std::get_if<sql::EngineStatement>(&parsed)) {
    const lake::StatementContext context = ContextOf(session, *engines);
    session.DescribeStatement(engines->sql, describe);
    return;
  }
  // Our own statements tell their columns by running, which only some may do twice.
  Result shown{.rows = lake::Done("")};
  if (const auto* advice = std::get_if<sql::AdviceStatement>(&parsed)) shown.rows = lake::DescribeAdvice(*advice);
  if (const auto* upkeep = std::get_if<sql::UpkeepStatement>(&parsed)) shown.rows = lake::DescribeUpkeep(*upkeep);
  if (std::get_if<sql::MergeBranch>(sql::AboutReferences(parsed)) != nullptr) shown.rows = lake::MergeRows({});
  if (lake::OnlyShows(parsed)) parts_->Run({.statement = statement}, shown);
  describe(*session.StreamOf(*shown.rows), *session.StreamOf(*lake::TextRows({}, {})));
}

std::unique_ptr<Upload> Connection::Receive(ArrowArrayStream& stream) { return parts_->session.Receive(stream); }

std::vector<std::string> Connection::Relocate() { return parts_->session.Relocate(); }

bool Connection::InTransaction() const { return parts_->session.InTransaction(); }

const std::string& Connection::reference() const { return parts_->session.reference(); }

void Connection::Interrupt() noexcept { parts_->session.Interrupt(); }

void Connection::OnProgress(std::function<void(double)> report) { parts_->session.OnProgress(std::move(report)); }

}  // namespace mirrorlake

#include "engine/session_parts.h"

#include <duckdb/execution/executor.hpp>
#include <duckdb/main/client_data.hpp>
#include <duckdb/main/prepared_statement_data.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/alter_statement.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/parser/statement/execute_statement.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/parser/statement/prepare_statement.hpp>
#include <duckdb/parser/statement/set_statement.hpp>
#include <duckdb/parser/statement/transaction_statement.hpp>

#include <chrono>
#include <thread>

#include "engine/client/confinement.h"
#include "engine/client/upload.h"
#include "engine/common/object_cache.h"
#include "engine/optimizer_repairs.h"
#include "engine/result_rows.h"

namespace mirrorlake::engine {
namespace {

constexpr std::chrono::milliseconds kProgressInterval{100};
constexpr std::chrono::milliseconds kLongestSpin{4};
constexpr std::chrono::microseconds kPause{200};
/// With DuckDB's 1 MB, the threads of a query whose rows are streamed mostly wait for each other.
constexpr idx_t kStreamBufferBytes = idx_t{8} << 20U;

bool IsQuery(const SQLStatement& statement) {
  return statement.type == StatementType::SELECT_STATEMENT || statement.type == StatementType::EXECUTE_STATEMENT;
}

bool IsUse(const SQLStatement& statement) {
  return statement.type == StatementType::SET_STATEMENT && statement.Cast<SetStatement>().name == "schema" &&
         statement.Cast<SetStatement>().scope != SetScope::VARIABLE;
}

bool AddsColumn(const unique_ptr<SQLStatement>& statement) {
  if (statement->type == StatementType::EXPLAIN_STATEMENT) return AddsColumn(statement->Cast<ExplainStatement>().stmt);
  if (statement->type != StatementType::ALTER_STATEMENT) return false;
  const AlterInfo& info = *statement->Cast<AlterStatement>().info;
  return info.type == AlterType::ALTER_TABLE &&
         info.Cast<AlterTableInfo>().alter_table_type == AlterTableType::ADD_COLUMN;
}

bool ConfiguresRemoteFiles(const SQLStatement& statement) {
  if (statement.type == StatementType::CREATE_STATEMENT)
    return statement.Cast<CreateStatement>().info->type == CatalogType::SECRET_ENTRY;
  const string setting =
      statement.type == StatementType::SET_STATEMENT ? StringUtil::Lower(statement.Cast<SetStatement>().name) : "";
  return setting.starts_with("s3_") || setting.starts_with("http_");
}

/// DuckDB would do this itself, but the setting that keeps it from giving up the whole database also turns this off.
void GuardFailedTransaction(ClientContext& context, SQLStatement& statement) {
  if (!context.transaction.HasActiveTransaction() ||
      ValidChecker::Get(context.ActiveTransaction()).InvalidatedMessage().empty())
    return;
  if (statement.type != StatementType::TRANSACTION_STATEMENT)
    throw TransactionException("Current transaction is aborted (please ROLLBACK)");
  TransactionType& type = statement.Cast<TransactionStatement>().info->type;
  if (type == TransactionType::COMMIT) type = TransactionType::ROLLBACK;
}

/// DuckDB does not say in which version a name is missing, and suggests those of another.
[[noreturn]] void Explain(const ErrorData& error, const StatementState& statement) {
  const auto name = error.ExtraInfo().find("name");
  if (error.Type() == ExceptionType::CATALOG && name != error.ExtraInfo().end() &&
      statement.missing.contains(name->second))
    Fail(ErrorKind::kInvalid, "Table or view {} does not exist", statement.missing.at(name->second));
  Rethrow(error);
}

void AddToJob(const StatementState& statement, catalog::Job& job) {
  const ScanCounters& counters = statement.counters;
  job.queried_datasets = statement.datasets;
  job.reflections = statement.reflections;
  if (statement.is_offloaded) job.engine = statement.engine;
  job.starflake = statement.starflake;
  job.compensated = statement.compensated;
  job.staleness_ms = statement.staleness_ms;
  job.uses = statement.uses;
  if (!statement.acceleration_note.empty()) job.acceleration_note = statement.acceleration_note;
  job.rows_scanned = counters.rows_scanned;
  job.rows_total = counters.rows_total;
  for (const auto& [version, rows] : statement.unscanned_rows) job.rows_total += rows;
  job.blocks_scanned = counters.blocks_scanned;
  job.blocks_skipped = counters.blocks_skipped;
  job.files_skipped = counters.files_skipped;
  job.layouts = statement.layouts;
  job.chosen_ids.clear();
  for (const auto& [id, use] : statement.uses) {
    if (use.accelerated > 0) job.chosen_ids.push_back(id);
  }
  job.profile = statement.profile;
  for (const ScanMap& map : statement.scan_maps) job.profile.scans.push_back(map.Finish());
}

}  // namespace

Session::Parts::Atomically::Atomically(Parts& parts) : parts_(parts), is_own_(parts.connection.IsAutoCommit()) {
  if (is_own_) WithOurErrors([&] { parts.connection.BeginTransaction(); });
}

Session::Parts::Atomically::~Atomically() {
  if (is_own_ && !parts_.connection.IsAutoCommit()) parts_.connection.Query("ROLLBACK");
}

void Session::Parts::Atomically::Commit() {
  catalog::Job unused;
  if (is_own_) parts_.Run("COMMIT", unused);
}

Session::Parts::Parts(Database::Parts& database, const std::string& reference, const catalog::User& user)
    : lake(*database.lake),
      is_confined(database.is_confined),
      connection(database.duck),
      context(*connection.context),
      state(make_shared_ptr<SessionState>(reference)),
      gate_(database.gate) {
  state->user = user;
  context.config.streaming_buffer_size = kStreamBufferBytes;
  context.registered_state->Remove(SessionState::kKey);
  context.registered_state->Insert(SessionState::kKey, state);
}

vector<unique_ptr<SQLStatement>> Session::Parts::Parse(const std::string& sql) {
  Parser parser(context.GetParserOptions());
  try {
    parser.ParseQuery(sql);
    for (idx_t i = 0; is_confined && i < parser.statements.size(); ++i) ConfineStatement(*parser.statements[i]);
    context.interrupted = false;
    context.HandlePragmaStatements(parser.statements);
  } catch (const std::exception& failure) {
    ErrorData error(failure);
    context.ProcessError(error, sql);
    Rethrow(error);
  }
  if (parser.statements.empty()) Fail(ErrorKind::kInvalid, "The statement is empty");
  return std::move(parser.statements);
}

unique_ptr<QueryResult> Session::Parts::Run(const std::string& sql, catalog::Job& job) {
  state->statement->hints = sql::ParseHints(sql);
  vector<unique_ptr<SQLStatement>> statements = Parse(sql);
  if (statements.size() > 1) state->statement->reader = nullptr;
  if (std::ranges::any_of(statements, AddsColumn)) return AddColumn(std::move(statements), job);
  unique_ptr<QueryResult> answer;
  for (unique_ptr<SQLStatement>& statement : statements) {
    TrackHints(*statement);
    unique_ptr<QueryResult> result = Run(std::move(statement), job);
    if (!answer || result->properties.return_type != StatementReturnType::NOTHING) answer = std::move(result);
  }
  return answer;
}

unique_ptr<QueryResult> Session::Parts::Run(unique_ptr<SQLStatement> statement, catalog::Job& job) {
  bool may_rebind = !IsQuery(*statement);
  // Only the server keeps each setting to its session.
  const bool may_set_for_all = !is_confined && statement->type == StatementType::SET_STATEMENT && !IsUse(*statement);
  const std::optional<string> path_before = IsUse(*statement) ? std::optional(SearchPathOf(context)) : std::nullopt;
  unique_ptr<QueryResult> result;
  try {
    result = WithOurErrors([&] { return Execute(std::move(statement)); });
  } catch (const Error&) {
    AddToJob(*state->statement, job);
    throw;
  }
  AddToJob(*state->statement, job);
  job.search_path = SearchPathOf(context);
  if (!result) return nullptr;
  if (may_set_for_all) {
    DisableFaultyPasses(DBConfig::GetConfig(context));
    ++lake.settings_version();
  }
  may_rebind &= path_before != job.search_path;
  if (may_rebind || result->HasError()) ++state->generation;
  if (const std::optional<Error>& failure = state->statement->commit_failure) throw Error(*failure);
  if (result->HasError()) Explain(result->GetErrorObject(), *state->statement);
  // DuckDB itself would bind again only a statement that reads a table, though views and macros change too.
  if (may_rebind) {
    for (auto& [name, prepared] : ClientData::Get(context).prepared_statements)
      prepared->properties.always_require_rebind = true;
  }
  return result;
}

/// For most defaults DuckDB adds the column without, updates every row, and then sets the default. A lake table can
/// usually do without the update.
unique_ptr<QueryResult> Session::Parts::AddColumn(vector<unique_ptr<SQLStatement>> steps, catalog::Job& job) {
  std::erase_if(steps, [](const auto& step) { return step->type == StatementType::TRANSACTION_STATEMENT; });
  StatementState& statement = *state->statement;
  if (steps.size() > 1)
    statement.added_default = steps.back()->Cast<AlterStatement>().info->Cast<SetDefaultInfo>().expression->Copy();
  Atomically atomically(*this);
  unique_ptr<QueryResult> answer = Run(std::move(steps[0]), job);
  for (idx_t i = 1; statement.added_default && i < steps.size(); ++i) Run(std::move(steps[i]), job);
  if (!statement.follow_up.empty()) Run(statement.follow_up, job);
  atomically.Commit();
  return answer;
}

void Session::Parts::TrackHints(const SQLStatement& statement) {
  sql::Hints& hints = state->statement->hints;
  if (statement.type == StatementType::PREPARE_STATEMENT)
    prepared_hints_[statement.Cast<PrepareStatement>().name] = hints;
  if (statement.type != StatementType::EXECUTE_STATEMENT) return;
  const auto prepared = prepared_hints_.find(statement.Cast<ExecuteStatement>().name);
  if (prepared != prepared_hints_.end()) hints = prepared->second;
}

unique_ptr<QueryResult> Session::Parts::Execute(unique_ptr<SQLStatement> statement) {
  GuardFailedTransaction(context, *statement);
  // DuckDB would refuse a lower limit rather than evict our cache to meet it.
  if (statement->type == StatementType::SET_STATEMENT &&
      StringUtil::Contains(StringUtil::Lower(statement->Cast<SetStatement>().name), "memory")) {
    ObjectCache& cache = ObjectCache::GetObjectCache(context);
    cache.EvictToReduceMemory(cache.GetCurrentMemory());
  }
  if (ConfiguresRemoteFiles(*statement)) EnableRemoteFiles(*context.db);
  std::optional<WorkerGate::Pass> workers;
  if (!IsQuery(*statement)) workers.emplace(gate_);
  state->statement->is_small = false;
  const bool streams = state->statement->reader != nullptr && statement->type == StatementType::SELECT_STATEMENT;
  case_insensitive_map_t<BoundParameterData> values;
  for (Value& value : ParametersOf(state->statement->arguments))
    values.emplace(std::to_string(values.size() + 1), BoundParameterData(std::move(value)));
  QueryParameters how(streams);
  how.memory_type = QueryResultMemoryType::BUFFER_MANAGED;
  const unique_ptr<PendingQueryResult> pending = connection.PendingQuery(std::move(statement), values, how);
  state->statement->is_planned = !pending->HasError();
  if (state->statement->is_small) {
    gate_.Close();
  } else if (!workers) {
    workers.emplace(gate_);
  }
  if (!streams || pending->HasError()) return Finish(*pending);
  Stream(*pending);
  return nullptr;
}

void Session::Parts::Stream(PendingQueryResult& pending) {
  // Despite its name, this ends only the query, whose tasks would otherwise run on.
  const Pin give_up(nullptr, [&](void*) { context.CancelTransaction(); });
  (*state->statement->reader)(*RowsOf(context, pending, [&] { return Finish(pending); }));
}

unique_ptr<QueryResult> Session::Parts::Finish(PendingQueryResult& pending) {
  if (!pending.HasError() && !state->statement->is_small) ExecuteWithProgress(pending);
  return pending.HasError() ? make_uniq<MaterializedQueryResult>(pending.GetErrorObject()) : pending.Execute();
}

void Session::Parts::ExecuteWithProgress(PendingQueryResult& pending) {
  auto last_task = std::chrono::steady_clock::now();
  auto next_report = last_task + kProgressInterval;
  for (auto step = pending.ExecuteTask(); !PendingQueryResult::IsResultReady(step); step = pending.ExecuteTask()) {
    if (step == PendingExecutionResult::BLOCKED) pending.WaitForTask();
    const auto now = std::chrono::steady_clock::now();
    if (step != PendingExecutionResult::NO_TASKS_AVAILABLE) last_task = now;
    // Spinning beside one long task would take a core from its own threads, or from the database that it reads.
    if (now - last_task > kLongestSpin) std::this_thread::sleep_for(kPause);
    if (!report_progress || now < next_report) continue;
    next_report = now + kProgressInterval;
    ProgressData progress;
    Executor::Get(context).GetPipelinesProgress(progress);
    if (progress.IsValid() && progress.total > 0) report_progress(progress.ProgressDone());
  }
}

void Session::Parts::Inspect(const std::function<void()>& work) {
  Begin();
  context.interrupted = false;
  WithOurErrors([&] { context.RunFunctionInTransaction(work); });
}

}  // namespace mirrorlake::engine

#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/execution/executor.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>

#include <chrono>

#include "base/text.h"
#include "engine/accelerate/anchor.h"
#include "engine/catalog/lake_transaction.h"
#include "engine/database.h"
#include "engine/result_rows.h"

namespace mirrorlake::engine {
namespace {

constexpr std::chrono::milliseconds kProgressInterval{100};

void AddToJob(const StatementState& statement, catalog::Job& job) {
  const ScanCounters& counters = statement.counters;
  job.queried_datasets = statement.datasets;
  job.reflections = statement.reflections;
  if (!statement.acceleration_note.empty()) job.acceleration_note = statement.acceleration_note;
  job.rows_scanned = counters.rows_scanned;
  job.rows_total = counters.rows_total;
  for (const auto& [version, rows] : statement.unscanned_rows) job.rows_total += rows;
  job.blocks_scanned = counters.blocks_scanned;
  job.blocks_skipped = counters.blocks_skipped;
  job.files_skipped = counters.files_skipped;
}

std::vector<DatasetColumn> ColumnsOf(ClientContext& context, CatalogEntry& entry) {
  ViewColumnInfo info;
  if (entry.type == CatalogType::VIEW_ENTRY) {
    auto& view = entry.Cast<ViewCatalogEntry>();
    view.BindView(context, BindViewAction::FORCE_REBIND);
    info = *view.GetColumnInfo();
    std::copy_n(view.aliases.begin(), std::min(view.aliases.size(), info.names.size()), info.names.begin());
    QueryResult::DeduplicateColumns(info.names);
  } else {
    info = {entry.Cast<TableCatalogEntry>().GetTypes(), entry.Cast<TableCatalogEntry>().GetColumns().GetColumnNames()};
  }
  std::vector<DatasetColumn> columns;
  for (idx_t i = 0; i < info.names.size(); ++i) {
    const LogicalType& type = info.types[i];
    columns.push_back({info.names[i], ToAlgebra(type), type.IsNested() && type.id() != LogicalTypeId::STRUCT});
  }
  return columns;
}

}  // namespace

struct Session::Parts {
  Parts(DuckDB& duck, const std::string& reference)
      : connection(duck), context(*connection.context), state(make_shared_ptr<SessionState>(reference)) {
    context.registered_state->Remove(SessionState::kKey);
    context.registered_state->Insert(SessionState::kKey, state);
  }

  StatementState& Begin() { return *(state->statement = std::make_unique<StatementState>()); }

  /// One statement of the user's can be several of DuckDB's, as PIVOT is. The answer is the last that has one.
  unique_ptr<QueryResult> Run(const std::string& sql, catalog::Job& job) {
    unique_ptr<QueryResult> answer;
    for (unique_ptr<SQLStatement>& statement : WithOurErrors([&] { return connection.ExtractStatements(sql); })) {
      const bool may_rebind =
          statement->type != StatementType::SELECT_STATEMENT && statement->type != StatementType::EXECUTE_STATEMENT;
      unique_ptr<QueryResult> result = WithOurErrors([&] { return RunOne(std::move(statement)); });
      AddToJob(*state->statement, job);
      if (may_rebind || result->HasError()) ++state->generation;
      if (const std::optional<Error>& failure = state->statement->commit_failure) throw Error(*failure);
      if (result->HasError()) Rethrow(result->GetErrorObject());
      if (!answer || result->properties.return_type != StatementReturnType::NOTHING) answer = std::move(result);
    }
    if (!answer) Fail(ErrorKind::kInvalid, "The statement is empty");
    return answer;
  }

  unique_ptr<QueryResult> RunOne(unique_ptr<SQLStatement> statement) {
    QueryParameters parameters;
    parameters.memory_type = QueryResultMemoryType::BUFFER_MANAGED;
    const unique_ptr<PendingQueryResult> pending = connection.PendingQuery(std::move(statement), parameters);
    if (!pending->HasError() && report_progress) RunWithProgress(*pending);
    return pending->HasError() ? make_uniq<MaterializedQueryResult>(pending->GetErrorObject()) : pending->Execute();
  }

  void RunWithProgress(PendingQueryResult& pending) {
    auto next_report = std::chrono::steady_clock::now() + kProgressInterval;
    for (auto step = pending.ExecuteTask(); !PendingQueryResult::IsResultReady(step); step = pending.ExecuteTask()) {
      if (step == PendingExecutionResult::BLOCKED) pending.WaitForTask();
      if (std::chrono::steady_clock::now() < next_report) continue;
      next_report = std::chrono::steady_clock::now() + kProgressInterval;
      ProgressData progress;
      Executor::Get(context).GetPipelinesProgress(progress);
      if (progress.IsValid() && progress.total > 0) report_progress(progress.ProgressDone());
    }
  }

  void Inspect(const std::function<void()>& work) {
    Begin();
    context.interrupted = false;
    WithOurErrors([&] { context.RunFunctionInTransaction(work); });
  }

  duckdb::Connection connection;
  ClientContext& context;
  shared_ptr<SessionState> state;
  std::function<void(double)> report_progress;
};

Session::Session(Database& database, const std::string& reference)
    : parts_(std::make_unique<Parts>(database.parts_->duck, reference)) {}

Session::~Session() = default;

std::unique_ptr<Rows> Session::Run(const std::string& sql, const RunOptions& options, catalog::Job& job) {
  StatementState& statement = parts_->Begin();
  statement.layout = options.layout;
  statement.may_use_reflections = options.may_use_reflections;
  return RowsOf(parts_->context, parts_->Run(sql, job));
}

std::vector<ReflectionVerdict> Session::ExplainReflections(const std::string& query) {
  const auto statements = WithOurErrors([&] { return parts_->connection.ExtractStatements("EXPLAIN " + query); });
  if (statements.size() != 1 || statements[0]->Cast<ExplainStatement>().explain_type != ExplainType::EXPLAIN_STANDARD) {
    Fail(ErrorKind::kInvalid, "EXPLAIN REFLECTIONS takes one query, and does not run it");
  }
  parts_->Begin().wants_verdicts = true;
  catalog::Job unused;
  parts_->Run("EXPLAIN " + query, unused);
  return std::move(parts_->state->statement->verdicts);
}

std::vector<std::string> Session::DamagedMaterializations() const {
  return parts_->state->statement->damaged_materializations;
}

catalog::ContentPtr Session::FindDataset(const std::vector<std::string>& name) {
  catalog::ContentPtr dataset;
  parts_->Inspect([&] {
    ClientContext& context = parts_->context;
    string catalog_name = name.size() > 2 ? name[0] : INVALID_CATALOG;
    string schema_name = name.size() > 1 ? name[name.size() - 2] : INVALID_SCHEMA;
    Binder::BindSchemaOrCatalog(context, catalog_name, schema_name);
    CatalogEntry& entry =
        Catalog::GetEntry(context, catalog_name, schema_name, {CatalogType::TABLE_ENTRY, name.back()});
    if (entry.ParentCatalog().GetName() == kCatalogName) {
      dataset = LakeTransaction::Of(context).Find(
          catalog::KeyOf(catalog::ContentKind::kTable, entry.ParentSchema().name, entry.name));
    }
    if (!dataset)
      throw BinderException("%s is not a table or view of the lake, so it can have no reflections", Join(name, "."));
  });
  return dataset;
}

std::vector<DatasetColumn> Session::Describe(const catalog::Content& dataset) {
  std::vector<DatasetColumn> columns;
  parts_->Inspect([&] {
    ClientContext& context = parts_->context;
    columns = ColumnsOf(
        context, Catalog::GetEntry(context, kCatalogName, dataset.schema, {CatalogType::TABLE_ENTRY, dataset.name}));
  });
  return columns;
}

Binding Session::Bind(const catalog::Content& dataset, const catalog::ReflectionDefinition& definition) {
  Binding binding;
  parts_->Inspect([&] {
    Anchor anchor(parts_->context, dataset, definition);
    if (const string& source = anchor.lifter().unidentified(); !source.empty()) {
      throw NotImplementedException("%s can have no reflections, as it uses %s", dataset.FullName(), source);
    }
    if (anchor.inputs().empty())
      throw NotImplementedException("%s can have no reflections, as it reads no table", dataset.FullName());
    binding.fingerprint = anchor.fingerprint();
    binding.has_unstable_rows = anchor.block().HasUnstableRows();
    if (binding.has_unstable_rows || std::ranges::any_of(anchor.block().outputs, &algebra::Node::unstable)) {
      std::ranges::copy(anchor.lifter().expressions().unstable_functions(),
                        std::back_inserter(binding.unstable_functions));
    }
  });
  return binding;
}

catalog::Materialization Session::Materialize(const catalog::Content& dataset,
                                              const catalog::ReflectionDefinition& definition, StagedFiles& staged,
                                              catalog::Job& job) {
  MaterializationBuild build{dataset, definition, staged};
  parts_->Begin().build = &build;
  // The name is never used, as the catalog sees the build and writes that instead.
  parts_->Run(std::format("CREATE TABLE {}.{}.{} AS {}", kCatalogName, catalog::kMainSchema, QuoteName(NewUuid()),
                          DefinitionQuery(dataset, definition)),
              job);
  return build.result;
}

bool Session::InTransaction() const { return !parts_->connection.IsAutoCommit(); }

void Session::Interrupt() noexcept { parts_->context.interrupted = true; }

void Session::OnProgress(std::function<void(double)> report) { parts_->report_progress = std::move(report); }

}  // namespace mirrorlake::engine

#include "server/flight/sql_service.h"

#include "base/text.h"
#include "server/flight/status.h"
#include "sql/parameters.h"

namespace mirrorlake::server {
namespace {

namespace fsql = flight::sql;

std::vector<std::string> IngestStatements(const fsql::StatementIngest& ingest) {
  using IfExists = fsql::TableDefinitionOptionsTableExistsOption;
  std::vector<std::string> path = {ingest.catalog.value_or(""), ingest.schema.value_or(""), ingest.table};
  if (ingest.temporary) path = {"temp", ingest.table};
  std::erase(path, "");
  const std::string table = Join(path, ".", QuoteName);
  const std::string kind = ingest.temporary ? "TEMPORARY TABLE" : "TABLE";
  const std::string rows = std::format("FROM {}()", sql::kUploadedRows);
  const auto [if_not_exist, if_exists] = ingest.table_definition_options;
  const bool may_create = if_not_exist == fsql::TableDefinitionOptionsTableNotExistOption::kCreate;
  std::vector<std::string> statements;
  if (if_exists == IfExists::kAppend) {
    if (may_create) statements.push_back(std::format("CREATE {} IF NOT EXISTS {} AS {} LIMIT 0", kind, table, rows));
    statements.push_back(std::format("INSERT INTO {} BY NAME {}", table, rows));
  } else if (if_exists == IfExists::kReplace) {
    if (!may_create) statements.push_back(std::format("FROM {} LIMIT 0", table));
    statements.push_back(std::format("CREATE OR REPLACE {} {} AS {}", kind, table, rows));
  } else if (may_create) {
    statements.push_back(std::format("CREATE {} {} AS {}", kind, table, rows));
  } else {
    Fail(ErrorKind::kInvalid, "The ingest may neither create its table, nor append to it, nor replace it");
  }
  return statements;
}

}  // namespace

InfoResult SqlService::GetFlightInfoStatement(const Context& context, const fsql::StatementQuery& command,
                                              const Descriptor& descriptor) {
  const Caller& caller = Caller::Of(context);
  return caller.Query(caller.CommandOf(command.query, command.transaction_id), descriptor);
}

SqlService::SchemaResult SqlService::GetSchemaStatement(const Context& context, const fsql::StatementQuery& command,
                                                        const Descriptor&) {
  const Caller& caller = Caller::Of(context);
  return flight::SchemaResult::Make(*caller.Describe(caller.CommandOf(command.query, "")).first);
}

StreamResult SqlService::DoGetStatement(const Context& context, const fsql::StatementQueryTicket& command) {
  return Caller::Of(context).Fetch(command.statement_handle);
}

SqlService::Count SqlService::DoPutCommandStatementUpdate(const Context& context,
                                                          const fsql::StatementUpdate& command) {
  const Caller& caller = Caller::Of(context);
  return caller.Update(caller.CommandOf(command.query, command.transaction_id));
}

SqlService::Count SqlService::DoPutCommandStatementIngest(const Context& context, const fsql::StatementIngest& command,
                                                          flight::FlightMessageReader* reader) {
  const Caller& caller = Caller::Of(context);
  if (!command.temporary) caller.client().user().Require(catalog::Role::kWriter, "change tables");
  const Command ingest{.statements = IngestStatements(command),
                       .transaction_id = command.transaction_id.value_or(""),
                       .upload = caller.Receive(*reader)};
  caller.Update(ingest);
  return ingest.upload ? ingest.upload->count() : 0;
}

arrow::Result<fsql::ActionCreatePreparedStatementResult> SqlService::CreatePreparedStatement(
    const Context& context, const fsql::ActionCreatePreparedStatementRequest& request) {
  const Caller& caller = Caller::Of(context);
  // Drivers go on using it in later transactions.
  Command command = caller.CommandOf(request.query, "");
  const auto [columns, parameters] = caller.Describe(command);
  return fsql::ActionCreatePreparedStatementResult{columns, parameters, caller.client().Prepare(std::move(command))};
}

arrow::Status SqlService::ClosePreparedStatement(const Context& context,
                                                 const fsql::ActionClosePreparedStatementRequest& request) {
  Caller::Of(context).client().Unprepare(request.prepared_statement_handle);
  return arrow::Status::OK();
}

arrow::Status SqlService::DoPutPreparedStatementQuery(const Context& context,
                                                      const fsql::PreparedStatementQuery& command,
                                                      flight::FlightMessageReader* reader,
                                                      flight::FlightMetadataWriter*) {
  const Caller& caller = Caller::Of(context);
  caller.client().Bind(command.prepared_statement_handle, caller.Receive(*reader));
  return arrow::Status::OK();
}

InfoResult SqlService::GetFlightInfoPreparedStatement(const Context& context,
                                                      const fsql::PreparedStatementQuery& command,
                                                      const Descriptor& descriptor) {
  const Caller& caller = Caller::Of(context);
  return caller.Query(caller.client().TakeBound(command.prepared_statement_handle), descriptor);
}

SqlService::SchemaResult SqlService::GetSchemaPreparedStatement(const Context& context,
                                                                const fsql::PreparedStatementQuery& command,
                                                                const Descriptor&) {
  const Caller& caller = Caller::Of(context);
  return flight::SchemaResult::Make(
      *caller.Describe(caller.client().Prepared(command.prepared_statement_handle)).first);
}

SqlService::Count SqlService::DoPutPreparedStatementUpdate(const Context& context,
                                                           const fsql::PreparedStatementUpdate& command,
                                                           flight::FlightMessageReader* reader) {
  const Caller& caller = Caller::Of(context);
  Command update = caller.client().Prepared(command.prepared_statement_handle);
  update.upload = caller.Receive(*reader);
  // Row by row, each would make a file.
  const std::optional<std::string> bulk = update.upload ? sql::AsBulkInsert(update.statements[0]) : std::nullopt;
  if (bulk) update.statements = {*bulk};
  update.runs_for_each_row = update.upload && !bulk;
  return caller.Update(update);
}

arrow::Result<fsql::ActionBeginTransactionResult> SqlService::BeginTransaction(
    const Context& context, const fsql::ActionBeginTransactionRequest&) {
  fsql::ActionBeginTransactionResult result;
  Caller::Of(context).InTurn([&](Client::Turn& turn) { result.transaction_id = turn.BeginTransaction(); });
  return result;
}

arrow::Status SqlService::EndTransaction(const Context& context, const fsql::ActionEndTransactionRequest& request) {
  const bool commits = request.action == fsql::ActionEndTransactionRequest::kCommit;
  Caller::Of(context).InTurn([&](Client::Turn& turn) { turn.EndTransaction(request.transaction_id, commits); });
  return arrow::Status::OK();
}

arrow::Result<flight::CancelFlightInfoResult> SqlService::CancelFlightInfo(
    const Context& context, const flight::CancelFlightInfoRequest& request) {
  const bool was_running = request.info && Caller::Of(context).Cancel(request.info->app_metadata());
  return flight::CancelFlightInfoResult(was_running ? flight::CancelStatus::kCancelling
                                                    : flight::CancelStatus::kNotCancellable);
}

arrow::Result<flight::SetSessionOptionsResult> SqlService::SetSessionOptions(
    const Context& context, const flight::SetSessionOptionsRequest& request) {
  flight::SetSessionOptionsResult result;
  Caller::Of(context).InTurn([&](Client::Turn& turn) {
    // They are in order of name, so a catalog comes before its schema.
    for (const auto& [name, value] : request.session_options) {
      const auto* text = std::get_if<std::string>(&value);
      if (name != "catalog" && name != "reference" && name != "schema") {
        result.errors[name] = {flight::SetSessionOptionErrorValue::kInvalidName};
      } else if (text == nullptr) {
        result.errors[name] = {flight::SetSessionOptionErrorValue::kInvalidValue};
      } else {
        turn.Claim();
        turn.RunOwn((name == "reference" ? "USE REF " : "USE ") + QuoteName(*text));
      }
    }
  });
  return result;
}

arrow::Result<flight::GetSessionOptionsResult> SqlService::GetSessionOptions(const Context& context,
                                                                             const flight::GetSessionOptionsRequest&) {
  flight::GetSessionOptionsResult result;
  Caller::Of(context).InTurn([&](Client::Turn& turn) {
    const std::vector<std::string> place = turn.RunOwn("SELECT current_database(), current_schema()");
    result.session_options = {
        {"catalog", place[0]}, {"schema", place[1]}, {"reference", turn.connection().reference()}};
  });
  return result;
}

arrow::Result<flight::CloseSessionResult> SqlService::CloseSession(const Context& context,
                                                                   const flight::CloseSessionRequest&) {
  Caller::Of(context).InTurn([](Client::Turn& turn) { turn.Reset(); });
  return flight::CloseSessionResult(flight::CloseSessionStatus::kClosed);
}

}  // namespace mirrorlake::server

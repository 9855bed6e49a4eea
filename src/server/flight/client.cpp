#include "server/flight/client.h"

#include <algorithm>

#include "base/pins.h"
#include "base/text.h"
#include "catalog/version.h"
#include "server/core/refusal.h"
#include "sql/cursor.h"
#include "sql/effects.h"
#include "sql/names.h"

namespace mirrorlake::server {
namespace {

constexpr std::size_t kMostPrepared = 1000;

std::string UseOf(const std::string& schema) {
  sql::Cursor cursor(schema);
  std::string statement = "USE " + Join(sql::ParseDatasetName(cursor), ".", QuoteName);
  cursor.ExpectEnd();
  return statement;
}

/// A transaction that is the client's cannot be ended for it, but a failure leaves it fit only to be rolled back.
void Undo(Connection& connection, bool is_own_transaction) {
  try {
    Result unused;
    connection.Execute({.statement = is_own_transaction ? "ROLLBACK" : "SELECT error('half done')", .is_logged = false},
                       unused);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

Client::Turn::Turn(Client& client, Execution& execution, const std::string& schema)
    : client_(client), execution_(execution), lock_(client.turn_, std::try_to_lock) {
  if (!lock_) {
    ++client.waiting_;
    const Pin counted(nullptr, [&](void*) { --client.waiting_; });
    while (!lock_.try_lock_until(std::chrono::system_clock::now() + kTick)) execution.CheckCancelled();
  }
  if (!client.connection_)
    client.connection_ = std::make_unique<Connection>(client.services_.lake, catalog::kMainBranch, client.user());
  if (schema.empty() || schema == client.schema_) return;
  RunOwn(UseOf(schema));
  client.schema_ = schema;
}

Client::Turn::~Turn() { client_.last_used_ = Now(); }

std::vector<std::string> Client::Turn::RunOwn(const std::string& statement) {
  client_.has_state_ |= !sql::IsQuery(statement);
  std::vector<std::string> texts;
  const RowReader read = [&](RowStream& rows) {
    for (std::span<const Cell> cells = rows.Next(); !cells.empty(); cells = rows.Next()) {
      for (const Cell& cell : cells) texts.emplace_back(cell.value_or(""));
    }
  };
  execution_.Run(connection(), {.statement = statement, .reader = read, .is_logged = false});
  return texts;
}

void Client::Turn::CheckTransaction(const std::string& id) const {
  if (id != client_.transaction_id_) Fail(ErrorKind::kNotFound, "That transaction has ended, or is another client's");
}

void Client::Turn::Join(const Command& command) {
  if (!command.transaction_id.empty()) CheckTransaction(command.transaction_id);
  if (!client_.transaction_id_.empty() && !connection().InTransaction() &&
      std::ranges::any_of(command.statements, sql::MayJoinTransaction))
    RunOwn("BEGIN");
}

void Client::Turn::Run(const Command& command, const RowReader& reader) {
  if (std::ranges::any_of(command.statements, sql::ChangesSession)) Claim();
  Join(command);
  client_.has_state_ |= !std::ranges::all_of(command.statements, sql::IsQuery);
  const std::int64_t rounds = command.runs_for_each_row ? command.upload->count() : 1;
  const bool is_several =
      rounds * std::ssize(command.statements) > 1 && std::ranges::any_of(command.statements, sql::MayJoinTransaction);
  const bool is_own_transaction = is_several && !connection().InTransaction();
  if (is_own_transaction) RunOwn("BEGIN");
  try {
    for (std::int64_t row = 0; row < rounds; ++row) {
      for (const std::string& statement : command.statements) {
        execution_.Run(connection(), {statement, reader, command.upload.get(),
                                      command.runs_for_each_row ? std::optional(row) : std::nullopt});
      }
    }
    if (is_own_transaction) RunOwn("COMMIT");
  } catch (const std::exception&) {
    // Not through the execution, which may have been cancelled.
    if (is_several && connection().InTransaction()) Undo(connection(), is_own_transaction);
    throw;
  }
}

std::string Client::Turn::BeginTransaction() {
  if (connection().InTransaction())
    Fail(ErrorKind::kInvalid, "This client has a transaction open already. For another, log in again");
  Claim();
  return client_.transaction_id_ = NewUuid();
}

void Client::Turn::EndTransaction(const std::string& id, bool commits) {
  CheckTransaction(id);
  bool has_failed = false;
  try {
    // DuckDB would take COMMIT for ROLLBACK, and say nothing.
    if (commits && connection().InTransaction()) RunOwn("SELECT 1");
  } catch (const Error&) {
    has_failed = true;
  }
  if (connection().InTransaction()) RunOwn(commits && !has_failed ? "COMMIT" : "ROLLBACK");
  if (has_failed) Fail(ErrorKind::kInvalid, "A statement of the transaction has failed, so it was rolled back");
  // Not after a commit that has failed, or what a driver sends next would be committed at once.
  client_.transaction_id_.clear();
}

void Client::Turn::Claim() {
  if (!client_.is_claimed_) client_.services_.logins.Claim(client_.login_.token);
  client_.is_claimed_ = true;
}

void Client::Turn::Reset() {
  client_.connection_ = nullptr;
  client_.has_state_ = false;
  client_.schema_.clear();
  client_.transaction_id_.clear();
  const std::scoped_lock lock(client_.prepared_mutex_);
  client_.prepared_.clear();
}

std::string Client::Prepare(Command command) {
  const std::scoped_lock lock(prepared_mutex_);
  if (prepared_.size() == kMostPrepared)
    Refuse(Refusal::Cause::kTooLarge, "A client keeps up to {} prepared statements. Close some", kMostPrepared);
  return prepared_.emplace(NewUuid(), std::move(command)).first->first;
}

Command& Client::Find(const std::string& handle) {
  const auto found = prepared_.find(handle);
  if (found == prepared_.end()) Fail(ErrorKind::kNotFound, "That prepared statement is closed, or is another client's");
  return found->second;
}

Command Client::Prepared(const std::string& handle) {
  const std::scoped_lock lock(prepared_mutex_);
  return Find(handle);
}

Command Client::TakeBound(const std::string& handle) {
  const std::scoped_lock lock(prepared_mutex_);
  Command& bound = Find(handle);
  return std::exchange(bound, {bound.statements});
}

void Client::Bind(const std::string& handle, std::shared_ptr<const Upload> parameters) {
  const std::scoped_lock lock(prepared_mutex_);
  Command& command = Find(handle);
  command.runs_for_each_row = parameters != nullptr;
  command.upload = std::move(parameters);
}

void Client::Unprepare(const std::string& handle) {
  const std::scoped_lock lock(prepared_mutex_);
  prepared_.erase(handle);
}

bool Client::Rest(Time since) {
  const std::unique_lock lock(turn_, std::try_to_lock);
  if (!lock || !connection_ || last_used_ > since) return false;
  if (!has_state_) connection_ = nullptr;
  return connection_ && connection_->InTransaction();
}

std::shared_ptr<Client> Clients::Of(const Login& login) {
  if (login.has_session_elsewhere) RefuseForeignSession();
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Client>& client = clients_[login.token];
  if (!client) client = std::make_shared<Client>(services_, login);
  return client;
}

void Clients::Sweep() {
  std::unique_lock lock(mutex_);
  // Each of the others costs a query of the catalog.
  std::erase_if(clients_, [](const auto& each) { return each.second.use_count() == 1 && each.second->IsBlank(); });
  const auto all = clients_;
  lock.unlock();
  for (const auto& [token, client] : all) {
    // With its token, so that the client cannot go on as if it still had its transaction or its branch.
    if (client->Rest(Now() - services_.limits.idle_time)) services_.logins.End(token);
    if (services_.logins.Knows(token)) continue;
    const std::scoped_lock again(mutex_);
    clients_.erase(token);
  }
}

}  // namespace mirrorlake::server

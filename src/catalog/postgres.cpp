#include "catalog/postgres.h"

#include <libpq-fe.h>

#include <array>
#include <regex>

#include "base/digest.h"
#include "base/error.h"
#include "base/overloaded.h"
#include "base/scoped_value.h"
#include "base/shared_library.h"

namespace mirrorlake::catalog {
namespace {

constexpr Oid kBigint = 20;
constexpr Oid kInferred = 0;

/// A machine that dies or freezes gives up its locks within a minute.
constexpr const char* kSessionSettings = R"sql(
  SET search_path = mirrorlake; SET default_transaction_isolation = 'read committed'; SET client_min_messages = error;
  SET lock_timeout = '60s'; SET idle_in_transaction_session_timeout = '30s'; SET idle_session_timeout = 0;
  SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
)sql";

struct Libpq {
  static const Libpq& Get() {
    static const Libpq kLibpq;
    return kLibpq;
  }

  SharedLibrary library{"libpq.so.5"};
  decltype(PQconninfoParse)* parse = library.Function<decltype(PQconninfoParse)>("PQconninfoParse");
  decltype(PQconninfoFree)* free_options = library.Function<decltype(PQconninfoFree)>("PQconninfoFree");
  decltype(PQconnectdbParams)* connect = library.Function<decltype(PQconnectdbParams)>("PQconnectdbParams");
  decltype(PQfinish)* finish = library.Function<decltype(PQfinish)>("PQfinish");
  decltype(PQstatus)* status = library.Function<decltype(PQstatus)>("PQstatus");
  decltype(PQerrorMessage)* message = library.Function<decltype(PQerrorMessage)>("PQerrorMessage");
  decltype(PQexec)* run_script = library.Function<decltype(PQexec)>("PQexec");
  decltype(PQprepare)* prepare = library.Function<decltype(PQprepare)>("PQprepare");
  decltype(PQexecPrepared)* run = library.Function<decltype(PQexecPrepared)>("PQexecPrepared");
  decltype(PQresultStatus)* outcome = library.Function<decltype(PQresultStatus)>("PQresultStatus");
  decltype(PQntuples)* rows = library.Function<decltype(PQntuples)>("PQntuples");
  decltype(PQnfields)* columns = library.Function<decltype(PQnfields)>("PQnfields");
  decltype(PQgetvalue)* value = library.Function<decltype(PQgetvalue)>("PQgetvalue");
  decltype(PQgetisnull)* is_null = library.Function<decltype(PQgetisnull)>("PQgetisnull");
  decltype(PQcmdTuples)* changed = library.Function<decltype(PQcmdTuples)>("PQcmdTuples");
  decltype(PQclear)* clear = library.Function<decltype(PQclear)>("PQclear");
};

std::int64_t NumberIn(const char* text) { return std::strtoll(text, nullptr, 10); }

class PostgresRow final : public Row {
 public:
  PostgresRow(const PGresult* result, int row) : result_(result), row_(row) {}

  int size() const override { return Libpq::Get().columns(result_); }
  bool IsNull(int column) const override { return Libpq::Get().is_null(result_, row_, column) != 0; }
  std::string Text(int column) const override { return Libpq::Get().value(result_, row_, column); }
  std::int64_t Integer(int column) const override { return NumberIn(Libpq::Get().value(result_, row_, column)); }

 private:
  const PGresult* result_;
  int row_;
};

/// The URL is stored, and quoted in errors.
void CheckUrl(const std::string& url) {
  const Libpq& pq = Libpq::Get();
  const std::unique_ptr<PQconninfoOption, decltype(pq.free_options)> options(pq.parse(url.c_str(), nullptr),
                                                                             pq.free_options);
  if (!options || !url.starts_with("postgres"))
    Fail(ErrorKind::kInvalid, "The catalog's URL has the form postgresql://user@host:port/database");
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr && std::string_view(option->keyword).ends_with("password"))
      Fail(ErrorKind::kInvalid, "The catalog's URL must not hold a password; put it in PGPASSWORD or ~/.pgpass");
  }
}

std::string TextOf(const Sql::Parameter& parameter) {
  const auto checked = [](std::string_view text) {
    if (text.contains('\0')) Fail(ErrorKind::kInvalid, "A name in a shared lake cannot hold the character U+0000");
    return std::string(text);
  };
  return std::visit(Overloaded{[](std::monostate) { return std::string(); },
                               [](std::int64_t number) { return std::to_string(number); }, checked},
                    parameter);
}

}  // namespace

Postgres::Postgres(std::string url, Schema schema) : url_(std::move(url)), schema_(std::move(schema)) {
  CheckUrl(url_);
}

Postgres::~Postgres() { Libpq::Get().finish(connection_); }

void Postgres::Watch(std::function<void()> lost, std::function<void()> check) {
  lost_ = std::move(lost);
  check_ = std::move(check);
}

void Postgres::CreateTables(const Schema& schema) {
  std::string tables = schema.tables + ';' + schema.later_tables;
  for (const auto& [theirs, ours] :
       {std::pair(" WITHOUT ROWID", ""), {R"(\bINTEGER\b)", "BIGINT"}, {R"(\bTEXT\b)", R"(TEXT COLLATE "C")"}})
    tables = std::regex_replace(tables, std::regex(theirs), ours);
  RunScript(std::format("{}; {}", tables, schema.for_postgresql));
}

bool Postgres::IsConnected() const { return Libpq::Get().status(connection_) == CONNECTION_OK; }

void Postgres::Connect() {
  const Libpq& pq = Libpq::Get();
  if (connection_ != nullptr && lost_) lost_();
  prepared_.clear();
  pq.finish(connection_);
  // The URL overrides those before it.
  const std::array<const char*, 7> names = {"connect_timeout",  "tcp_user_timeout", "keepalives_idle",
                                            "application_name", "dbname",           "client_encoding"};
  const std::array<const char*, 7> values = {"10", "30000", "20", "mirrorlake", url_.c_str(), "UTF8"};
  connection_ = pq.connect(names.data(), values.data(), /*expand_dbname=*/1);
  if (!IsConnected()) Checked(nullptr);
  const bool may_lose = schema_.durability == Schema::Durability::kLatestMayBeLost;
  Checked(pq.run_script(connection_,
                        std::format("{}{}", kSessionSettings, may_lose ? "SET synchronous_commit = off" : "").c_str()));
}

Postgres::Result Postgres::Checked(PGresult* result) const {
  const Libpq& pq = Libpq::Get();
  Result owned(result, pq.clear);
  if (pq.outcome(result) == PGRES_COMMAND_OK || pq.outcome(result) == PGRES_TUPLES_OK) return owned;
  // Later lines may quote a row, and so a password's hash.
  const std::string_view message = pq.message(connection_);
  Fail(ErrorKind::kIo, "Cannot use {}: {}", url_, message.substr(0, message.find('\n')));
}

Postgres::Result Postgres::Exchange(const std::function<PGresult*()>& send) {
  try {
    if (IsConnected() || is_in_transaction_) return Checked(send());
  } catch (const Error&) {
    if (IsConnected() || is_in_transaction_) throw;
  }
  Connect();
  return Checked(send());
}

void Postgres::RunScript(const std::string& script) {
  Exchange([&] { return Libpq::Get().run_script(connection_, script.c_str()); });
}

const std::string& Postgres::Prepared(const std::string& text, std::span<const Parameter> parameters) {
  if (const auto known = prepared_.find(text); known != prepared_.end()) return known->second;
  std::vector<Oid> types;
  for (const Parameter& each : parameters)
    types.push_back(std::holds_alternative<std::int64_t>(each) ? kBigint : kInferred);
  const std::string name = std::to_string(prepared_.size());
  Checked(Libpq::Get().prepare(connection_, name.c_str(), text.c_str(), static_cast<int>(types.size()), types.data()));
  return prepared_[text] = name;
}

std::int64_t Postgres::Run(const std::string& text, std::span<const Parameter> parameters, const Visitor& visit) {
  const Libpq& pq = Libpq::Get();
  std::vector<std::string> texts;
  std::vector<const char*> values;
  texts.reserve(parameters.size());
  for (const Parameter& each : parameters)
    values.push_back(std::holds_alternative<std::monostate>(each) ? nullptr : texts.emplace_back(TextOf(each)).c_str());
  const Result result = Exchange([&] {
    return pq.run(connection_, Prepared(text, parameters).c_str(), static_cast<int>(values.size()), values.data(),
                  nullptr, nullptr, /*resultFormat=*/0);
  });
  for (int row = 0; row < pq.rows(result.get()); ++row) visit(PostgresRow(result.get(), row));
  return NumberIn(pq.changed(result.get()));
}

void Postgres::Read(const Work& work) {
  const std::scoped_lock lock(mutex_);
  work(*this);
}

void Postgres::Write(const Work& work) {
  const std::scoped_lock lock(mutex_);
  try {
    // A lock of two numbers is apart from those of one, which are pins.
    RunScript(std::format("BEGIN; SELECT pg_advisory_xact_lock(0, {})", Digest::Of(schema_.name).low >> 33U));
    const ScopedValue within(is_in_transaction_, true);
    if (check_) check_();
    work(*this);
    try {
      RunScript("COMMIT");
    } catch (const Error& error) {
      Fail(ErrorKind::kInDoubt, "{}. The change may or may not have been saved", error.what());
    }
  } catch (...) {
    Libpq::Get().clear(Libpq::Get().run_script(connection_, "ROLLBACK"));
    throw;
  }
}

}  // namespace mirrorlake::catalog

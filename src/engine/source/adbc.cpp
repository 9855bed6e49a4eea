#include "engine/source/adbc.h"

#include <duckdb/common/adbc/adbc.h>

#include <map>

#include "base/every.h"
#include "base/shared_library.h"

namespace mirrorlake::engine {

struct AdbcConnection::Handle {
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (connection.private_data != nullptr) driver.ConnectionRelease(&connection, nullptr);
    if (driver.release != nullptr) driver.release(&driver, nullptr);
  }

  /// To open one, a driver may connect and read all of its types, so they are kept for as long as the process runs.
  AdbcDatabase& DatabaseAt(const string& uri) const {
    static std::mutex mutex;
    static auto& opened = *new std::map<string, AdbcDatabase>();
    std::unique_lock lock(mutex);
    if (opened.contains(uri)) return opened[uri];
    lock.unlock();
    AdbcDatabase database{};
    Call(driver.DatabaseNew, &database);
    std::unique_ptr<AdbcDatabase, std::function<void(AdbcDatabase*)>> owner(
        &database, [&](AdbcDatabase* it) { driver.DatabaseRelease(it, nullptr); });
    Call(driver.DatabaseSetOption, &database, "uri", uri.c_str());
    Call(driver.DatabaseInit, &database);
    lock.lock();
    if (!opened.contains(uri)) opened[uri] = *owner.release();
    return opened[uri];
  }

  template <class... Parameters, class... Arguments>
  void Call(AdbcStatusCode (*function)(Parameters...), Arguments... arguments) const {
    AdbcError error{};
    const AdbcStatusCode status = function(arguments..., &error);
    const string message = error.message != nullptr ? error.message : "";
    if (error.release != nullptr) error.release(&error);
    if (status != ADBC_STATUS_OK) Fail(message);
  }

  [[noreturn]] void Fail(string message) const {
    if (context->interrupted) throw InterruptException();
    message.erase(std::min(message.find("Query was:"), message.size()));
    StringUtil::Trim(message);
    throw IOException("Source %s failed: %s", source, message);
  }

  ClientContext* context = nullptr;
  string source;
  AdbcDriver driver{};
  ::AdbcConnection connection{};
};

struct AdbcConnection::Rows::Handle {
  Handle(AdbcConnection::Handle& owner, const string& sql, bool has_rows) : driver(owner.driver) {
    owner.Call(driver.StatementNew, &owner.connection, &statement);
    try {
      owner.Call(driver.StatementSetSqlQuery, &statement, sql.c_str());
      owner.Call(driver.StatementExecuteQuery, &statement, has_rows ? &stream : nullptr,
                 static_cast<int64_t*>(nullptr));
    } catch (...) {
      driver.StatementRelease(&statement, nullptr);
      throw;
    }
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (stream.release != nullptr) stream.release(&stream);
    driver.StatementRelease(&statement, nullptr);
  }

  string LastError() {
    const char* message = stream.get_last_error(&stream);
    return message != nullptr ? message : "";
  }

  const AdbcDriver& driver;
  AdbcStatement statement{};
  ArrowArrayStream stream{};
};

AdbcConnection::AdbcConnection(ClientContext& context, string source, const string& driver, const string& uri)
    : context_(context), handle_(std::make_unique<Handle>()) {
  Handle& it = *handle_;
  it.context = &context;
  it.source = std::move(source);
  auto* const initialize = WithDuckErrors(
      [&] { return SharedLibrary(driver).Function<AdbcStatusCode(int, void*, AdbcError*)>("AdbcDriverInit"); });
  it.Call(initialize, ADBC_VERSION_1_1_0, static_cast<void*>(&it.driver));
  AdbcDatabase& database = it.DatabaseAt(uri);
  it.Call(it.driver.ConnectionNew, &it.connection);
  it.Call(it.driver.ConnectionInit, &it.connection, &database);
  canceller_ = Every(std::chrono::milliseconds(50), [&it] {
    if (it.context->interrupted && it.driver.ConnectionCancel != nullptr)
      it.driver.ConnectionCancel(&it.connection, nullptr);
  });
}

AdbcConnection::~AdbcConnection() = default;

void AdbcConnection::Execute(const string& sql) {
  const std::scoped_lock lock(mutex_);
  const Rows::Handle statement(*handle_, sql, /*has_rows=*/false);
}

std::vector<std::vector<string>> AdbcConnection::Texts(const string& sql) {
  std::vector<std::vector<string>> texts;
  Rows rows(*this, sql);
  while (const DataChunk* chunk = rows.Next()) {
    for (idx_t row = 0; row < chunk->size(); ++row) {
      std::vector<string>& cells = texts.emplace_back();
      for (const Vector& column : chunk->data) cells.push_back(column.GetValue(row).ToString());
    }
  }
  return texts;
}

AdbcConnection::Rows::Rows(AdbcConnection& connection, const string& sql) : connection_(connection) {
  const std::scoped_lock lock(connection.mutex_);
  ++connection.unfinished_;
  handle_ = std::make_unique<Handle>(*connection.handle_, sql, /*has_rows=*/true);
  ArrowSchemaWrapper schema;
  if (handle_->stream.get_schema(&handle_->stream, &schema.arrow_schema) != 0)
    connection.handle_->Fail(handle_->LastError());
  ArrowTableFunction::PopulateArrowTableSchema(connection.context_, schema_, schema.arrow_schema);
  types_ = schema_.GetTypes();
  chunk_.Initialize(connection.context_, types_);
}

AdbcConnection::Rows::~Rows() {
  const std::scoped_lock lock(connection_.mutex_);
  handle_.reset();
}

DataChunk* AdbcConnection::Rows::Next() {
  if (is_finished_) return nullptr;
  chunk_.Reset();
  while (!batch_ || std::cmp_equal(batch_->chunk_offset, batch_->chunk->arrow_array.length)) {
    auto array = make_uniq<ArrowArrayWrapper>();
    const std::scoped_lock lock(connection_.mutex_);
    if (handle_->stream.get_next(&handle_->stream, &array->arrow_array) != 0)
      connection_.handle_->Fail(handle_->LastError());
    is_finished_ = array->arrow_array.release == nullptr;
    if (is_finished_) {
      --connection_.unfinished_;
      return nullptr;
    }
    batch_.emplace(std::move(array), connection_.context_);
  }
  chunk_.SetCardinality(std::min<idx_t>(STANDARD_VECTOR_SIZE,
                                        static_cast<idx_t>(batch_->chunk->arrow_array.length) - batch_->chunk_offset));
  ArrowTableFunction::ArrowToDuckDB(*batch_, schema_.GetColumns(), chunk_);
  batch_->chunk_offset += chunk_.size();
  return &chunk_;
}

}  // namespace mirrorlake::engine

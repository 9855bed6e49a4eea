#include "catalog/sqlite.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include <chrono>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "base/error.h"
#include "base/overloaded.h"

namespace mirrorlake::catalog {
namespace {

constexpr int kApplicationId = 0x4D4C414B;  // "MLAK"
constexpr std::chrono::milliseconds kLockTimeout = std::chrono::minutes(1);

class SqliteRow final : public Row {
 public:
  explicit SqliteRow(SQLite::Statement& statement) : statement_(statement) {}

  int size() const override { return statement_.getColumnCount(); }
  bool IsNull(int column) const override { return statement_.isColumnNull(column); }
  std::string Text(int column) const override { return statement_.getColumn(column).getString(); }
  std::int64_t Integer(int column) const override { return statement_.getColumn(column).getInt64(); }

 private:
  SQLite::Statement& statement_;
};

class SqliteFile final : public Database, private Sql {
 public:
  SqliteFile(Path path, Schema schema, bool may_be_new)
      : path_(std::move(path)), schema_(std::move(schema)), may_be_new_(may_be_new) {}

  std::string Name() const override { return path_; }

  bool Exists() override {
    std::error_code unknown;
    return std::filesystem::exists(path_, unknown);
  }

  void Check() override {
    const std::string verdict = Database::Query(FirstText, "PRAGMA integrity_check(1)").at(0);
    if (verdict != "ok") Fail(ErrorKind::kCorrupt, "Cannot use {}: {}", Name(), verdict);
  }

 private:
  void Read(const Work& work) override {
    const std::scoped_lock lock(mutex_);
    try {
      if (!is_open_) Open();
      work(*this);
    } catch (const SQLite::Exception& failure) {
      throw Translate(failure);
    }
  }

  void Write(const Work& work) override {
    Read([&](Sql& sql) {
      SQLite::Transaction transaction(*file_, SQLite::TransactionBehavior::IMMEDIATE);
      work(sql);
      Commit(transaction);
    });
  }

  std::int64_t Run(const std::string& text, std::span<const Parameter> parameters, const Visitor& visit) override {
    SQLite::Statement& statement = prepared_.try_emplace(text, *file_, text).first->second;
    const std::unique_ptr<SQLite::Statement, void (*)(SQLite::Statement*)> reset(
        &statement, [](SQLite::Statement* used) { used->tryReset(); });
    for (int number = 0; const Parameter& parameter : parameters) {
      const int place = statement.getIndex(std::format("${}", ++number).c_str());
      std::visit(Overloaded{[&](std::monostate) { statement.bind(place); },
                            [&](std::int64_t value) { statement.bind(place, value); },
                            [&](std::string_view value) { statement.bind(place, std::string(value)); }},
                 parameter);
    }
    while (statement.executeStep()) visit(SqliteRow(statement));
    return statement.getChanges();
  }

  int Number(const char* query) { return file_->execAndGet(query).getInt(); }

  void Open() {
    // SQLite gives its side files the same mode.
    if (schema_.is_private) ::mknod(path_.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0);
    file_.emplace(path_.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, static_cast<int>(kLockTimeout.count()));
    // With its side files kept, a lake can be opened on a disk that has no room to make them.
    int keep = 1;
    sqlite3_file_control(file_->getHandle(), "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
    file_->exec("PRAGMA journal_size_limit = 0");
    CreateIfEmpty();
    if (Number("PRAGMA application_id") != kApplicationId)
      Fail(ErrorKind::kInvalid, "{} belongs to another program, so its folder is not a lake", Name());
    UpgradeIfOld();
    CheckFormatVersion(Number("PRAGMA user_version"), Name());
    if (schema_.durability == Schema::Durability::kFull) {
      file_->exec("PRAGMA synchronous = FULL");
    } else {
      // Most processes then end without a sync, and the next one has only a short log to read.
      file_->exec("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 64");
      sqlite3_db_config(file_->getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    }
    file_->exec(schema_.later_tables);
    is_open_ = true;
  }

  void CreateIfEmpty() {
    const auto is_empty = [&] { return Number("SELECT count(*) FROM sqlite_schema") == 0; };
    if (!is_empty()) return;
    if (!may_be_new_) Fail(ErrorKind::kCorrupt, "Cannot use {}: it is empty, yet the lake has tables", Name());
    // SQLite does not wait for the lock that this takes, as it does for all others.
    const auto deadline = std::chrono::steady_clock::now() + kLockTimeout;
    while (file_->tryExec("PRAGMA journal_mode = WAL") == SQLITE_BUSY && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    SQLite::Transaction transaction(*file_, SQLite::TransactionBehavior::IMMEDIATE);
    if (is_empty()) {
      file_->exec(schema_.tables + ';' + schema_.later_tables);
      file_->exec(std::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, kFormatVersion));
    }
    transaction.commit();
  }

  void UpgradeIfOld() {
    const auto is_old = [&] { return Number("PRAGMA user_version") == kFormatVersion - 1; };
    if (!is_old()) return;
    SQLite::Transaction transaction(*file_, SQLite::TransactionBehavior::IMMEDIATE);
    if (is_old()) file_->exec(std::format("{}; PRAGMA user_version = {}", schema_.upgrade, kFormatVersion));
    transaction.commit();
  }

  void Commit(SQLite::Transaction& transaction) const {
    try {
      transaction.commit();
    } catch (const SQLite::Exception& failure) {
      // Once the log holds the whole transaction, recovery will replay it, whatever failed afterwards.
      const int code = failure.getExtendedErrorCode();
      if (code == SQLITE_FULL || code == SQLITE_IOERR_WRITE) throw;
      Fail(ErrorKind::kInDoubt, "{}. The change may or may not have been saved", Translate(failure).what());
    }
  }

  Error Translate(const SQLite::Exception& failure) const {
    const bool is_damaged = failure.getErrorCode() == SQLITE_CORRUPT || failure.getErrorCode() == SQLITE_NOTADB;
    // SQLite has one text for all that the system refuses.
    const int cause = file_ && failure.getErrorCode() == SQLITE_IOERR ? sqlite3_system_errno(file_->getHandle()) : 0;
    return {
        is_damaged ? ErrorKind::kCorrupt : ErrorKind::kIo,
        std::format("Cannot use {}: {}", Name(), cause != 0 ? std::generic_category().message(cause) : failure.what())};
  }

  Path path_;
  Schema schema_;
  bool may_be_new_;
  bool is_open_ = false;
  std::mutex mutex_;
  std::optional<SQLite::Database> file_;
  std::unordered_map<std::string, SQLite::Statement> prepared_;
};

}  // namespace

Path SqliteFileOf(const Path& folder, const Schema& schema) { return folder / (schema.name + ".db"); }

std::shared_ptr<Database> OpenSqlite(const Path& folder, const Schema& schema, bool may_be_new) {
  return std::make_shared<SqliteFile>(SqliteFileOf(folder, schema), schema, may_be_new);
}

}  // namespace mirrorlake::catalog

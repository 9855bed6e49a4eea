#include "catalog/sqlite_store.h"

#include "base/digest.h"
#include "catalog/sqlite.h"

namespace mirrorlake::catalog {
namespace {

constexpr const char* kSchema = R"sql(
  CREATE TABLE refs (name TEXT PRIMARY KEY, kind TEXT NOT NULL DEFAULT 'branch', head TEXT NOT NULL,
                     reflections_version INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;
  CREATE TABLE objects (id TEXT PRIMARY KEY, body TEXT NOT NULL);
  CREATE TABLE reflections (id TEXT PRIMARY KEY, ref TEXT NOT NULL, dataset_id TEXT NOT NULL, body TEXT NOT NULL);
  CREATE INDEX reflections_by_dataset ON reflections (ref, dataset_id);
)sql";

std::vector<Reflection> ReadReflections(SQLite::Statement& query) {
  std::vector<Reflection> reflections;
  while (query.executeStep()) reflections.push_back(Decode<Reflection>(query.getColumn(0).getString()));
  return reflections;
}

void NoteReflectionChange(SQLite::Database& database, const std::string& reference) {
  Execute(database, "UPDATE refs SET reflections_version = reflections_version + 1 WHERE name = ?", reference);
}

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(const Path& path) : path_(path), file_(path, kSchema) {
    file_.Use([&](SQLite::Database& database) {
      database.exec("PRAGMA synchronous = FULL");
      get_reference_ =
          std::make_unique<SQLite::Statement>(database, "SELECT head, reflections_version FROM refs WHERE name = ?");
    });
  }

  std::optional<Reference> GetReference(const std::string& name) override {
    return file_.Use([&](SQLite::Database&) {
      SQLite::Statement& query = *get_reference_;
      query.tryReset();
      query.bind(1, name);
      std::optional<Reference> reference;
      while (query.executeStep()) {
        reference = {.name = name, .commit = query.getColumn(0), .reflections_version = query.getColumn(1).getInt64()};
      }
      return reference;
    });
  }

  std::string GetObject(const ObjectId& id) override {
    const std::string body = file_.Use([&](SQLite::Database& database) {
      SQLite::Statement query(database, "SELECT body FROM objects WHERE id = ?");
      query.bind(1, id);
      return query.executeStep() ? query.getColumn(0).getString() : "";
    });
    if (Digest::Of(body).Hex() != id)
      Fail(ErrorKind::kCorrupt, "Cannot use {}: object {} is damaged", path_.string(), id);
    return body;
  }

  bool CompareAndSwap(const ReferenceUpdate& update) override {
    return file_.Use([&](SQLite::Database& database) {
      SQLite::Transaction transaction(database, SQLite::TransactionBehavior::IMMEDIATE);
      const int moved =
          update.expected.empty()
              ? Execute(database, "INSERT OR IGNORE INTO refs (name, head) VALUES (?, ?)", update.name, update.commit)
              : Execute(database, "UPDATE refs SET head = ? WHERE name = ? AND head = ?", update.commit, update.name,
                        update.expected);
      if (moved == 0) return false;
      for (const auto& [id, body] : update.objects) {
        Execute(database, "INSERT OR IGNORE INTO objects VALUES (?, ?)", id, body);
      }
      for (const std::string& dataset : update.dropped_datasets) {
        if (Execute(database, "DELETE FROM reflections WHERE ref = ? AND dataset_id = ?", update.name, dataset) > 0) {
          NoteReflectionChange(database, update.name);
        }
      }
      transaction.commit();
      return true;
    });
  }

  std::vector<Reflection> GetReflections(const std::string& reference) override {
    return file_.Use([&](SQLite::Database& database) {
      SQLite::Statement query(database, "SELECT body FROM reflections WHERE ref = ? ORDER BY rowid");
      query.bind(1, reference);
      return ReadReflections(query);
    });
  }

  void EditReflections(const std::string& reference, const std::string& dataset_id,
                       const ReflectionEdit& edit) override {
    file_.Use([&](SQLite::Database& database) {
      SQLite::Transaction transaction(database, SQLite::TransactionBehavior::IMMEDIATE);
      SQLite::Statement query(database, "SELECT body FROM reflections WHERE ref = ? AND dataset_id = ? ORDER BY rowid");
      query.bind(1, reference);
      query.bind(2, dataset_id);
      std::vector<Reflection> reflections = ReadReflections(query);
      std::map<std::string, std::string> before;
      for (const Reflection& reflection : reflections) before[reflection.id] = Encode(reflection);

      edit(reflections);

      for (const Reflection& reflection : reflections) {
        if (const std::string body = Encode(reflection); body != before[reflection.id]) {
          Execute(database, "INSERT INTO reflections VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET body = ?4",
                  reflection.id, reference, dataset_id, body);
        }
        before.erase(reflection.id);
      }
      for (const auto& [id, body] : before) Execute(database, "DELETE FROM reflections WHERE id = ?", id);
      NoteReflectionChange(database, reference);
      transaction.commit();
    });
  }

 private:
  Path path_;
  SqliteFile file_;
  std::unique_ptr<SQLite::Statement> get_reference_;
};

}  // namespace

std::unique_ptr<Store> OpenSqliteStore(const Path& file) { return std::make_unique<SqliteStore>(file); }

}  // namespace mirrorlake::catalog

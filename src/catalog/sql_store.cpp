#include "catalog/sql_store.h"

#include "base/digest.h"
#include "base/error.h"

namespace mirrorlake::catalog {
namespace {

const std::string kTablesOfVersion3 = R"sql(
  CREATE TABLE policies (ref TEXT, dataset_id TEXT, digest TEXT NOT NULL, body TEXT NOT NULL,
                         PRIMARY KEY (ref, dataset_id)) WITHOUT ROWID;
  CREATE TABLE sources (name TEXT PRIMARY KEY, digest TEXT NOT NULL, body TEXT NOT NULL) WITHOUT ROWID;
)sql";
const std::string kSchema = kTablesOfVersion3 + R"sql(
  CREATE TABLE refs (name TEXT PRIMARY KEY, kind TEXT NOT NULL, head TEXT NOT NULL,
                     reflections_version INTEGER NOT NULL,
                     digest TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE objects (id TEXT PRIMARY KEY, body TEXT NOT NULL);
  CREATE TABLE commits (id TEXT PRIMARY KEY, is_retained INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE reflections (id TEXT PRIMARY KEY, ref TEXT NOT NULL, dataset_id TEXT NOT NULL,
                            materialization TEXT NOT NULL, digest TEXT NOT NULL, body TEXT NOT NULL);
  CREATE INDEX reflections_by_dataset ON reflections (ref, dataset_id);
  CREATE INDEX reflections_by_materialization ON reflections (materialization);
  CREATE TABLE materializations (id TEXT PRIMARY KEY, retired INTEGER NOT NULL) WITHOUT ROWID;
  CREATE INDEX materializations_by_retirement ON materializations (retired);
)sql";
constexpr const char* kLaterTables = R"sql(
  CREATE TABLE IF NOT EXISTS engines (name TEXT PRIMARY KEY, url TEXT NOT NULL, token TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS claims (digest TEXT PRIMARY KEY) WITHOUT ROWID
)sql";
/// Version 2 knew a materialization by its folder. The files of those that were retired are left to a vacuum.
const std::string kUpgrade = kTablesOfVersion3 + R"sql(
  UPDATE reflections SET materialization = body ->> '$.materialization.metadata_file' WHERE materialization <> '';
  DELETE FROM materializations;
  INSERT INTO materializations SELECT DISTINCT materialization, 0 FROM reflections WHERE materialization <> ''
)sql";
const std::string kReferences =
    "SELECT name, kind, head, reflections_version, (SELECT value FROM counters WHERE name = 'epoch'), digest FROM "
    "refs ";

/// What a reference's digest covers.
std::string Signed(const Reference& reference) {
  return std::format("{} {} {}", NameOf(reference.kind), reference.commit, reference.name);
}

std::int64_t Raise(Sql& sql, const std::string& counter, std::int64_t floor, std::int64_t count) {
  static constexpr const char* kRaise =
      "INSERT INTO counters VALUES ($1, $2 + $3) ON CONFLICT (name)"
      " DO UPDATE SET value = CASE WHEN counters.value > $2 THEN counters.value ELSE $2 END + $3 RETURNING value";
  return sql.Query(FirstInteger, kRaise, counter, floor, count).at(0);
}

Epoch NextEpoch(Sql& sql) { return Raise(sql, "epoch", 0, 1); }

/// The metadata file of the materialization whose files are the reflection's, if it has any of its own.
std::string OwnedBy(const Reflection& reflection) {
  return reflection.definition.kind == ReflectionKind::kExternal ? "" : reflection.materialization.metadata_file;
}

class SqlStore final : public Store {
 public:
  explicit SqlStore(std::shared_ptr<Database> database) : database_(std::move(database)) {}

  std::optional<Reference> GetReference(const std::string& name) override {
    return database_->Use([&](Sql& sql) { return Find(sql, name); });
  }

  std::vector<Reference> ListReferences() override {
    return database_->Query([&](const Row& row) { return ReferenceOf(row); }, kReferences + "ORDER BY name");
  }

  std::string GetObject(const ObjectId& id) override {
    std::vector<std::string> found = database_->Query(FirstText, "SELECT body FROM objects WHERE id = $1", id);
    return Checked(found.empty() ? "" : std::move(found[0]), id);
  }

  bool CompareAndSwap(const ReferenceUpdate& update) override {
    return database_->Change([&](Sql& sql) {
      const std::optional<Reference> now = Find(sql, update.name);
      if (now ? now->commit != update.expected || now->kind != update.kind : !update.expected.empty()) return false;
      for (const auto& [id, body] : update.objects)
        sql.Execute("INSERT INTO objects VALUES ($1, $2) ON CONFLICT DO NOTHING", id, body);
      for (const auto& [digest, file] : update.claims) {
        if (sql.Execute("INSERT INTO claims VALUES ($1) ON CONFLICT DO NOTHING", digest) == 0)
          Fail(ErrorKind::kInvalid, "The table has had a file named {} before; give this one a new name", file);
      }
      if (update.commit.empty()) {
        Drop(sql, update.name);
        return true;
      }
      if (!IsSourceReference(update.name))
        Point(sql, {update.name, update.kind, update.commit, now ? now->reflections_version : NextEpoch(sql)});
      for (const auto& [dataset, key] : update.moved_datasets) FollowDataset(sql, update.name, dataset, key);
      return true;
    });
  }

  bool IsClaimed(const std::string& digest) override {
    return !database_->Query(FirstText, "SELECT digest FROM claims WHERE digest = $1", digest).empty();
  }

  std::map<ObjectId, bool> FindCommits(const std::string& prefix) override {
    const auto read = [](const Row& row) { return std::pair(FirstText(row), row.Integer(1) != 0); };
    const auto found =
        database_->Query(read, "SELECT id, is_retained FROM commits WHERE id >= $1 AND id < $2", prefix, prefix + 'g');
    return {found.begin(), found.end()};
  }

  void Expire(const std::vector<ObjectId>& commits) override {
    database_->Change([&](Sql& sql) {
      for (const ObjectId& id : commits) sql.Execute("UPDATE commits SET is_retained = 0 WHERE id = $1", id);
      sql.Execute("UPDATE commits SET is_retained = 1 WHERE id IN (SELECT head FROM refs)");
      // Any write also settles a commit that is in doubt: it overwrites what recovery might have replayed.
      return NextEpoch(sql);
    });
  }

  std::string Name() const override { return database_->Name(); }
  void Check() override { database_->Check(); }

  std::int64_t Reserve(const std::string& counter, std::int64_t floor, std::int64_t count) override {
    return database_->Change([&](Sql& sql) { return Raise(sql, counter, floor, count); });
  }

  std::vector<Reflection> GetReflections(const std::string& reference) override {
    return database_->Use([&](Sql& sql) { return ReflectionsOf(sql, reference); });
  }

  std::vector<std::string> ReferencesWithReflections(const std::optional<std::string>& dataset_id) override {
    return database_->Query(FirstText, "SELECT DISTINCT ref FROM reflections WHERE $1 IN ('', dataset_id) ORDER BY ref",
                            dataset_id.value_or(""));
  }

  bool EditReflections(const Reference& reference, const std::string& dataset_id, const ReflectionEdit& edit) override {
    return database_->Change([&](Sql& sql) {
      const bool is_new =
          reference.kind == ReferenceKind::kCommit && !IsSourceReference(reference.name) && !Find(sql, reference.name);
      if (is_new) Point(sql, reference);
      if (HasMoved(sql, reference)) return false;
      const std::vector<Reflection> before = ReflectionsOf(sql, reference.name, dataset_id);
      std::vector<Reflection> after = before;
      edit(after);
      Replace(sql, reference.name, before, after);
      sql.Execute(
          "DELETE FROM refs WHERE name = $1 AND kind = 'commit'"
          " AND NOT EXISTS (SELECT 1 FROM reflections WHERE ref = $1)",
          reference.name);
      return true;
    });
  }

  std::vector<std::string> ReferencesWithPolicies() override {
    return database_->Query(FirstText, "SELECT DISTINCT ref FROM policies ORDER BY ref");
  }

  Policies GetPolicies(const std::string& reference) override {
    Policies policies;
    for (const Policy& policy : database_->Query(
             Decoding<Policy>(),
             "SELECT body, digest FROM policies WHERE ref = $1 OR (ref LIKE '@%' AND ref NOT LIKE '%/%')", reference))
      policies[policy.dataset_key] = policy;
    return policies;
  }

  bool EditPolicy(const Reference& reference, const Content& dataset, const PolicyEdit& edit) override {
    return database_->Change([&](Sql& sql) {
      if (HasMoved(sql, reference)) return false;
      const std::vector<Policy> stored = PoliciesOf(sql, reference.name, dataset.id);
      Policy policy = stored.empty() ? Policy{dataset.id, dataset.Key()} : stored.front();
      edit(policy);
      Put(sql, reference.name, policy);
      return true;
    });
  }

  std::int64_t Reserved(const std::string& counter) override {
    return OnlyOne(database_->Query(FirstInteger, "SELECT value FROM counters WHERE name = $1", counter)).value_or(0);
  }

  Epoch CurrentEpoch() override { return Reserved("epoch"); }

  std::vector<Source> GetSources() override {
    return database_->Query(Decoding<Source>(), "SELECT body, digest FROM sources");
  }

  bool PutSource(const Source& source, bool may_replace) override {
    const std::string body = Encode(source);
    return database_->Change([&](Sql& sql) {
      NextEpoch(sql);
      return sql.Execute(
                 "INSERT INTO sources VALUES ($1, $2, $3) ON CONFLICT (name)"
                 " DO UPDATE SET digest = $2, body = $3 WHERE $4 = 1",
                 source.name, Digest::Of(body).Hex(), body, may_replace ? 1 : 0) > 0;
    });
  }

  bool DropSource(const std::string& name) override {
    return database_->Change([&](Sql& sql) {
      for (const std::string& reference :
           sql.Query(FirstText, "SELECT ref FROM reflections UNION SELECT ref FROM policies")) {
        if (SourceOfReference(reference) == name) Drop(sql, reference);
      }
      NextEpoch(sql);
      return sql.Execute("DELETE FROM sources WHERE name = $1", name) > 0;
    });
  }

  std::vector<Engine> GetEngines() override {
    const auto read = [](const Row& row) { return Engine{row.Text(0), row.Text(1), row.Text(2)}; };
    return database_->Query(read, "SELECT name, url, token FROM engines ORDER BY name");
  }

  bool PutEngine(const Engine& engine, bool may_replace) override {
    return database_->Execute(
               "INSERT INTO engines VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET url = $2, token = $3 WHERE $4 "
               "= 1",
               engine.name, engine.url, engine.token, may_replace ? 1 : 0) > 0;
  }

  bool DropEngine(const std::string& name) override {
    return database_->Execute("DELETE FROM engines WHERE name = $1", name) > 0;
  }

  std::vector<StoredMaterialization> ListMaterializations(bool only_retired) override {
    const auto read = [](const Row& row) { return StoredMaterialization{FirstText(row), row.Integer(1)}; };
    return database_->Query(read, "SELECT id, retired FROM materializations WHERE retired >= $1", only_retired ? 1 : 0);
  }

  bool Forget(const StoredMaterialization& retired) override {
    return database_->Change([&](Sql& sql) {
      return sql.Execute("DELETE FROM materializations WHERE id = $1 AND retired = $2", retired.metadata_file,
                         retired.retired) > 0;
    });
  }

 private:
  /// An empty key is that of a dataset that is gone.
  void FollowDataset(Sql& sql, const std::string& reference, const std::string& dataset, const std::string& key) const {
    const std::vector<Reflection> before = ReflectionsOf(sql, reference, dataset);
    std::vector<Reflection> after = key.empty() ? std::vector<Reflection>() : before;
    for (Reflection& reflection : after) reflection.FollowDataset(key);
    if (!before.empty()) Replace(sql, reference, before, after);
    for (Policy& policy : PoliciesOf(sql, reference, dataset)) {
      policy.dataset_key = key;
      Put(sql, reference, policy);
    }
  }

  std::string Checked(std::string body, const std::string& digest) const {
    if (Digest::Of(body).Hex() != digest)
      Fail(ErrorKind::kCorrupt, "Cannot use {}: record {} is damaged", database_->Name(), digest);
    return body;
  }

  Reference ReferenceOf(const Row& row) const {
    Reference reference{.name = row.Text(0),
                        .kind = ReferenceKind::kCommit,
                        .commit = row.Text(2),
                        .reflections_version = row.Integer(3),
                        .read_at = row.Integer(4)};
    for (const ReferenceKind kind : {ReferenceKind::kBranch, ReferenceKind::kTag}) {
      if (row.Text(1) == NameOf(kind)) reference.kind = kind;
    }
    Checked(Signed(reference), row.Text(5));
    return reference;
  }

  std::optional<Reference> Find(Sql& sql, const std::string& name) const {
    static const std::string kByName = kReferences + "WHERE name = $1";
    return OnlyOne(sql.Query([&](const Row& row) { return ReferenceOf(row); }, kByName, name));
  }

  /// A source's reference counts as moved only once the source is gone.
  bool HasMoved(Sql& sql, const Reference& reference) {
    if (IsSourceReference(reference.name))
      return sql.Query(FirstText, "SELECT name FROM sources WHERE name = $1", SourceOfReference(reference.name))
          .empty();
    const std::optional<Reference> now = Find(sql, reference.name);
    return !now || now->commit != reference.commit;
  }

  void Drop(Sql& sql, const std::string& reference) const {
    Replace(sql, reference, ReflectionsOf(sql, reference), {});
    sql.Execute("DELETE FROM policies WHERE ref = $1", reference);
    sql.Execute("DELETE FROM refs WHERE name = $1", reference);
    if (IsSourceReference(reference)) MarkAllChanged(sql);
  }

  /// Reads a row of a body and its digest.
  template <class Record>
  std::function<Record(const Row&)> Decoding() const {
    return [this](const Row& row) { return Decode<Record>(Checked(row.Text(0), row.Text(1))); };
  }

  static void Point(Sql& sql, const Reference& reference) {
    sql.Execute(
        "INSERT INTO refs VALUES ($1, $2, $3, $4, $5) ON CONFLICT (name)"
        " DO UPDATE SET kind = $2, head = $3, reflections_version = $4, digest = $5",
        reference.name, NameOf(reference.kind), reference.commit, reference.reflections_version,
        Digest::Of(Signed(reference)).Hex());
    sql.Execute("INSERT INTO commits VALUES ($1, 1) ON CONFLICT (id) DO UPDATE SET is_retained = 1", reference.commit);
  }

  /// Those of one dataset, or of all.
  template <class Record>
  std::vector<Record> RecordsOf(Sql& sql, std::string_view table, std::string_view order, const std::string& reference,
                                const std::string& dataset_id) const {
    return sql.Query(
        Decoding<Record>(),
        std::format("SELECT body, digest FROM {} WHERE ref = $1 AND $2 IN ('', dataset_id) ORDER BY {}", table, order),
        reference, dataset_id);
  }

  std::vector<Reflection> ReflectionsOf(Sql& sql, const std::string& reference,
                                        const std::string& dataset_id = "") const {
    return RecordsOf<Reflection>(sql, "reflections", "rowid", reference, dataset_id);
  }

  std::vector<Policy> PoliciesOf(Sql& sql, const std::string& reference, const std::string& dataset_id = "") const {
    return RecordsOf<Policy>(sql, "policies", "dataset_id", reference, dataset_id);
  }

  /// One with no key is that of a dataset which is gone.
  static void Put(Sql& sql, const std::string& reference, const Policy& policy) {
    const std::string body = Encode(policy);
    if (policy.dataset_key.empty()) {
      sql.Execute("DELETE FROM policies WHERE ref = $1 AND dataset_id = $2", reference, policy.dataset_id);
    } else {
      sql.Execute(
          "INSERT INTO policies VALUES ($1, $2, $3, $4) ON CONFLICT (ref, dataset_id)"
          " DO UPDATE SET digest = $3, body = $4",
          reference, policy.dataset_id, Digest::Of(body).Hex(), body);
    }
    MarkChanged(sql, reference);
    if (IsSourceReference(reference)) MarkAllChanged(sql);
  }

  /// The policies of sources count on every reference.
  static void MarkAllChanged(Sql& sql) { sql.Execute("UPDATE refs SET reflections_version = $1", NextEpoch(sql)); }

  static Epoch MarkChanged(Sql& sql, const std::string& reference) {
    const Epoch epoch = NextEpoch(sql);
    sql.Execute("UPDATE refs SET reflections_version = $1 WHERE name = $2", epoch, reference);
    return epoch;
  }

  static void Replace(Sql& sql, const std::string& reference, const std::vector<Reflection>& before,
                      const std::vector<Reflection>& after) {
    const Epoch epoch = MarkChanged(sql, reference);
    std::map<std::string, std::string> gone;
    for (const Reflection& reflection : before) gone[reflection.id] = Encode(reflection);
    for (const Reflection& reflection : after) {
      const std::string body = Encode(reflection);
      const auto old = gone.extract(reflection.id);
      if (old && old.mapped() == body) continue;
      sql.Execute(
          "INSERT INTO reflections VALUES ($1, $2, $3, $4, $5, $6)"
          " ON CONFLICT (id) DO UPDATE SET materialization = $4, digest = $5, body = $6",
          reflection.id, reference, reflection.dataset_id, OwnedBy(reflection), Digest::Of(body).Hex(), body);
      if (const std::string file = OwnedBy(reflection); !file.empty())
        sql.Execute("INSERT INTO materializations VALUES ($1, 0) ON CONFLICT (id) DO UPDATE SET retired = 0", file);
    }
    for (const auto& [id, body] : gone) sql.Execute("DELETE FROM reflections WHERE id = $1", id);
    for (const Reflection& reflection : before) {
      sql.Execute(
          "UPDATE materializations SET retired = $1 WHERE id = $2"
          " AND NOT EXISTS (SELECT 1 FROM reflections WHERE materialization = $2)",
          epoch, OwnedBy(reflection));
    }
  }

  std::shared_ptr<Database> database_;
};

}  // namespace

Schema CatalogSchema() {
  return {.name = "catalog",
          .tables = kSchema,
          .upgrade = kUpgrade,
          .later_tables = kLaterTables,
          .for_postgresql = "ALTER TABLE reflections ADD rowid BIGSERIAL"};
}

std::unique_ptr<Store> OpenStore(std::shared_ptr<Database> database) {
  return std::make_unique<SqlStore>(std::move(database));
}

}  // namespace mirrorlake::catalog

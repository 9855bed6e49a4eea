#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "base/rows.h"
#include "base/staged_files.h"
#include "catalog/catalog.h"
#include "catalog/job.h"
#include "catalog/merge.h"
#include "catalog/user.h"
#include "engine/study.h"
#include "engine/system_table.h"
#include "iceberg/client_commit.h"
#include "iceberg/compaction.h"
#include "rewrite/choice.h"

namespace mirrorlake::advisor {
class Lab;
}

/// The DuckDB adapter. This header, `study.h`, `system_table.h` and `s3_storage.h` are all that other layers see of it.
namespace mirrorlake::engine {

// Within the lake's storage.
inline constexpr const char* kMarkerFile = "mirrorlake.txt";  ///< Of a shared lake.
inline constexpr const char* kTablesFolder = "tables";
inline constexpr const char* kReflectionsFolder = "reflections";
inline constexpr const char* kStagingFolder = "staging";  ///< For what Spark writes.

/// A DuckDB instance whose default catalog is the lake. Thread-safe.
class Database {
 public:
  /// Paths are canonical. `scratch` lies in the lake's folder, and is made only if a query spills.
  Database(const Storage& storage, const Path& scratch, catalog::Catalog& catalog,
           std::vector<SystemTable> system_tables, Clock clock);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// From now on, SQL reaches only the lake and its sources, and changes nothing that sessions share. No statement may
  /// be running.
  void Confine();

 private:
  friend class Session;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

struct DatasetColumn {
  std::string name;
  algebra::TypePtr type;
  ResultColumn as_result;
};

/// What a client has sent with a statement.
struct Arguments {
  const Upload* upload = nullptr;             ///< For `sql::kUploadedRows`.
  std::optional<std::int64_t> parameter_row;  ///< Of the upload.
};

struct RunOptions {
  catalog::Layout layout;  ///< For CREATE TABLE.
  Study* study = nullptr;  ///< If that layout has a workload.
  bool may_use_reflections = true;
  bool is_last = false;  ///< See `Request`.
  std::string engine;    ///< For a build. A query goes by the session's setting.
  Arguments arguments;
  const RowReader* reader = nullptr;  ///< If set, it gets the rows, and those of a query while that runs.
};

/// What a reflection would be built from now.
struct Binding {
  std::string fingerprint;
  std::map<std::string, std::string> inputs;  ///< See `catalog::Materialization`.
  std::map<std::string, std::string> settings;
  /// The functions, such as `random`, on which some of it depends, and which keep that part from being served.
  std::vector<std::string> unstable_functions;
  bool has_unstable_rows = false;
};

/// What came of trying an incremental refresh.
struct Update {
  catalog::RefreshDecision decision;  ///< If it is for a full build, nothing has been done.
  catalog::Materialization materialization;
};

struct TableSummary {
  struct Column {
    FieldId id{};
    std::string name;
    std::string definition;  ///< What follows its name in CREATE TABLE.
  };

  std::string uuid;  ///< Field ids mean the same only under the same one.
  std::int64_t rows = 0;
  std::vector<Column> columns;
  catalog::Layout layout;
};

/// The files that a compaction rewrote, and those that it made of them.
struct Compacted {
  std::int64_t data_files = 0;
  std::int64_t delete_files = 0;
  std::int64_t new_files = 0;
};

/// One client's connection. Every failure is an `Error`.
class Session {
 public:
  Session(Database& database, const std::string& reference, const catalog::User& user = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// The one in use: the name of a branch or a tag, or a commit's whole hash. It may be set between statements.
  std::string& reference();
  const catalog::User& user() const;
  const Storage& storage() const;

  /// Makes the sources that any process has created known to DuckDB, and those that it has dropped unknown.
  void NoticeSources();
  /// The source in which a name would be found or made, or the one in use if there is no name. Empty for the lake.
  std::string SourceOf(const std::vector<std::string>& name);
  /// Chooses the reference on which that source's tables are found.
  void UseInSource(const std::string& reference);
  /// It asks the source, which need not be in the catalog yet. The version is for a Nessie server.
  std::vector<catalog::TableName> ListTables(const catalog::Source& source, const catalog::Version& version);
  std::vector<catalog::TableName> ListSystemTables() const;
  /// Whether SQL has attached a database under this name.
  bool IsAttached(const std::string& name);

  /// Runs DuckDB's SQL to its end, and adds what it read to `job`, even if it fails. Null if there is a reader.
  std::unique_ptr<Rows> Run(const std::string& sql, const RunOptions& options, catalog::Job& job);
  /// Plans a query, and tells what became of each reflection on the tables that it reads.
  std::vector<catalog::Profile::Verdict> ExplainReflections(const std::string& query);
  /// Binds a statement, and calls `describe` with the columns of its result and with its parameters. Neither has rows.
  void DescribeStatement(const std::string& sql, const std::function<void(RowStream&, RowStream&)>& describe);
  /// Makes values of the texts.
  std::unique_ptr<RowStream> StreamOf(Rows& rows);
  /// Reads the stream to its end, and releases it. The rows spill to disk if they must.
  std::unique_ptr<Upload> Receive(ArrowArrayStream& stream);
  /// Calls `look` with the lake as a scan of a system table would see it.
  void View(const std::function<void(const SystemView&)>& look);
  /// The ids of the materializations that the latest statement found unreadable.
  std::vector<std::string> DamagedMaterializations() const;

  /// The table or view of the lake or a source that a query would find under this name.
  catalog::ContentPtr FindDataset(const std::vector<std::string>& name);
  /// Fails if the name, which need not exist, would be found or made in a catalog that is not ours.
  void CheckInLake(const std::vector<std::string>& name);
  std::vector<DatasetColumn> Describe(const catalog::Content& dataset);
  Binding Bind(const catalog::Content& dataset, const catalog::ReflectionDefinition& definition);
  /// Writes a reflection's rows. The files are among `staged`, for the caller to keep once the catalog has them.
  catalog::Materialization Materialize(const catalog::Content& dataset, const catalog::ReflectionDefinition& definition,
                                       StagedFiles& staged, catalog::Job& job, const RunOptions& options);
  /// Writes the next version of a reflection's rows, from what has changed in its tables. Its files are likewise.
  Update Maintain(const catalog::Reflection& reflection, StagedFiles& staged, catalog::Job& job);
  /// Of a reflection of the reference in use.
  ReflectionHealth Examine(const catalog::Reflection& reflection);
  /// Takes on a materialization's `settings`.
  void Adopt(const std::map<std::string, std::string>& settings);
  /// Whether it was laid out by a workload, and has lost that layout or some of its bits.
  bool HasLostBits(const catalog::Materialization& materialization);
  /// Checks an external reflection's table against its view. Fails with `kInvalid`, naming a difference, if there is
  /// any.
  catalog::Materialization Verify(const catalog::Content& view, const catalog::ReflectionDefinition& definition,
                                  catalog::Job& job);

  /// The version has no snapshot.
  catalog::State Resolve(const catalog::Version& version);
  /// A timestamp without a zone is in the session's.
  std::int64_t MicrosOf(const std::string& timestamp);
  /// Of a text such as '10 minutes'.
  static std::int64_t MillisOf(const std::string& duration);
  /// Of a text such as '2GB'.
  static std::int64_t BytesOf(const std::string& size);
  /// It writes its files among `staged`.
  catalog::TableMerger TableMerger(StagedFiles& staged);
  TableSummary Summarize(const catalog::Content& table);
  /// With a study, it lays all rows out anew.
  Compacted Optimize(const catalog::Content& table, const iceberg::Compaction& options, Study* study,
                     catalog::Job& job);
  /// Gives a table the rows of an earlier version, and returns their number.
  std::int64_t RollBack(const catalog::Content& table, const catalog::Version& to);

  /// A table of the lake's as other engines can read it, even if it has been moved.
  iceberg::TableMetadata Publish(const catalog::Content& table);
  /// Commits the present paths of the tables that have been moved, and returns their names.
  std::vector<std::string> Relocate();
  /// Writes the version that another engine asks for, and returns its definition. `table` is null for a new one.
  std::string Admit(const catalog::Content* table, iceberg::ClientCommit commit, StagedFiles& staged, Claims& claims);

  /// A script, by the same rules for paths as any file that SQL names.
  sql::Workload ReadWorkloadFile(const std::string& path);
  /// Calls `work` with the reference in use, as it is at one moment.
  void Experiment(const std::function<void(advisor::Lab&)>& work);
  /// Runs and times a query of a workload, and drops its rows. Nothing if it fails, or is any other statement.
  std::optional<catalog::Job> Replay(const sql::Workload::Entry& entry, const std::string& excluded_reflection);

  bool InTransaction() const;
  void Interrupt() noexcept;
  /// Since the last call that used the engine began.
  bool WasInterrupted() const;
  void OnProgress(std::function<void(double)> report);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Whether a failure of the rewriter or of a materialization fails the query, as tests want, instead of being bypassed.
bool IsStrict();

}  // namespace mirrorlake::engine

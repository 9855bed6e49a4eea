#pragma once

#include <duckdb/main/client_context_state.hpp>

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "base/staged_files.h"
#include "catalog/reflection.h"
#include "engine/common/duck.h"
#include "engine/common/scan_map.h"
#include "engine/engine.h"
#include "sql/hints.h"

namespace mirrorlake::engine {

class LakeTable;
struct Lesson;
struct WriteTarget;

/// A CREATE TABLE AS that fills a materialization instead of a table.
struct MaterializationBuild {
  const catalog::Content& dataset;
  const catalog::ReflectionDefinition& definition;
  StagedFiles& staged;
  catalog::Materialization& result;
  bool keeps_order = false;
  iceberg::Properties inputs;  ///< See `RowChanges`.
};

/// An INSERT of a table into itself that reads only some files, and leaves the new ones for the caller to commit.
struct FileRewrite {
  std::set<std::string_view> paths;
  int64_t file_bytes = 0;
  std::vector<iceberg::DataFile> written;
  iceberg::Properties new_layout;
};

/// What the scans of one statement did. They run on many threads.
struct ScanCounters {
  std::atomic<int64_t> rows_scanned = 0;
  std::atomic<int64_t> rows_total = 0;
  std::atomic<int64_t> blocks_scanned = 0;
  std::atomic<int64_t> blocks_skipped = 0;
  std::atomic<int64_t> files_skipped = 0;
};

/// All that a session and DuckDB's callbacks tell each other about the running statement.
struct StatementState {
  catalog::Layout layout;
  MaterializationBuild* build = nullptr;
  FileRewrite* rewrite = nullptr;
  /// Set if the statement learns a layout for the table that it writes. It may give null, for none.
  std::function<std::shared_ptr<const Lesson>(const std::shared_ptr<const LakeTable>&)> lesson_for;
  /// DuckDB's parser takes most defaults out of ADD COLUMN. The lake's catalog takes this one, if the table is its own.
  unique_ptr<ParsedExpression> added_default;
  std::string follow_up;  ///< A statement that must run in the same transaction, to complete this one.
  std::string engine;     ///< That which is to run its queries, if any.
  bool is_offloaded = false;
  /// If set and true, the rows of the write will come in the order of a layout that has been learned by then.
  std::function<bool(const WriteTarget&)> arrange_elsewhere;
  bool may_use_reflections = true;
  bool is_last = false;         ///< Of its process.
  bool wants_verdicts = false;  ///< For all reflections, even those that there is no need to try.
  Arguments arguments;
  const RowReader* reader = nullptr;

  sql::Hints hints;
  catalog::ContentPtr first_view;  ///< Its hints count if the statement has none.

  /// Each name in the definitions that are bound at other references than the one in use, with those references.
  std::map<std::string, std::set<std::string>> foreign_names;
  bool has_foreign_time_travel = false;        ///< One of those definitions has a version of its own.
  std::map<std::string, std::string> missing;  ///< By name, where it was looked for in vain, if not in the usual place.
  int64_t versions_named = 0;  ///< With the tables outside the lake, which also change without a commit.
  std::map<std::pair<std::string, int64_t>, std::string> commits_as_of;  ///< By head and time.

  bool reads_files_itself = false;       ///< Then `read_csv` and its kin are DuckDB's own.
  std::set<std::string> relative_paths;  ///< Those that they were given otherwise.
  bool has_remembered_columns = false;   ///< A table of a database was bound without asking it.
  bool describes_anew = false;           ///< None is to be.
  std::set<std::string> described;       ///< Those that were asked for therefore.
  bool is_planned = false;

  catalog::ReflectionUses uses;
  bool starflake = false;
  bool compensated = false;
  int64_t staleness_ms = 0;
  bool is_small = false;  ///< It has no use for a second thread.
  std::vector<std::string> datasets;
  std::vector<std::string> reflections;
  catalog::Profile profile;  ///< But for its scans.
  std::string acceleration_note;
  /// DuckDB reports every failed commit as a conflict.
  std::optional<Error> commit_failure;
  /// DuckDB copies plans by serializing them. Ours serialize as a position here.
  std::vector<unique_ptr<FunctionData>> bound_scans;
  ScanCounters counters;

  std::mutex mutex;  ///< For the rest, while the statement executes.
  /// The rows of tables by data version, until a scan of them starts. The optimizer drops scans that can find nothing.
  std::map<std::string, int64_t> unscanned_rows;
  /// Of a last statement, by data version, the scans that are yet to start.
  std::map<std::string, int> scans_to_come;
  std::vector<std::string> damaged_materializations;
  std::map<std::string, catalog::LayoutUse> layouts;
  std::deque<ScanMap> scan_maps;  ///< Each is its scan's alone to change.
};

class SessionState final : public ClientContextState {
 public:
  static constexpr const char* kKey = "mirrorlake";

  explicit SessionState(std::string reference_name) : reference(std::move(reference_name)) {}

  static SessionState& Of(ClientContext& context) {
    return *context.registered_state->GetOrCreate<SessionState>(kKey, catalog::kMainBranch);
  }

  std::string reference;  ///< The name of a branch or a tag, or a commit's whole hash.
  catalog::User user;
  /// By source, the reference that USE has chosen there.
  std::map<std::string, std::string> source_references;
  /// Rises with every statement that might change what a name or an expression binds to.
  uint64_t generation = 0;
  std::unique_ptr<StatementState> statement = std::make_unique<StatementState>();
};

inline StatementState& CurrentStatement(ClientContext& context) { return *SessionState::Of(context).statement; }

}  // namespace mirrorlake::engine

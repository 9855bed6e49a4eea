#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "catalog/engine.h"
#include "catalog/merge.h"
#include "catalog/policy.h"
#include "catalog/source.h"
#include "catalog/user.h"
#include "iceberg/compaction.h"
#include "sql/dialect.h"

namespace mirrorlake::sql {

enum class OnExisting : std::uint8_t { kFail, kKeep, kReplace };

struct CreateReflection {
  std::string name;
  /// Names are as written. A measure without a list has no kinds.
  catalog::ReflectionDefinition definition;
  std::vector<std::string> target;  ///< The name of an external reflection's table.
  OnExisting on_existing = OnExisting::kFail;
  bool is_async = false;
  bool is_autonomous = false;  ///< No text says so. Then it leaves alone what is a person's.
};

struct DropReflection {
  std::string name_or_id;
  bool if_exists = false;
  bool is_autonomous = false;  ///< As above.
};

struct SetAcceleration {
  catalog::ReflectionKind kind = catalog::ReflectionKind::kRaw;
  bool enabled = true;
  std::string name_or_id;  ///< If there is one, it is for that reflection, and not for all of the kind.
};

struct RenameReflection {
  std::string name_or_id;
  std::string new_name;
};

struct RefreshReflections {
  bool is_async = false;
};

/// Lengths of time are as written. With no kind, it is RESET.
struct SetRefresh {
  catalog::RefreshRule::Kind kind = catalog::RefreshRule::Kind::kUnset;
  std::string period_or_schedule;
  std::optional<std::string> expiry;
};

struct SetMaxStaleness {
  std::optional<std::string> staleness;  ///< Without one, it is RESET.
};

struct RouteReflections {
  std::string engine;  ///< Empty for the default.
};

/// ALTER {TABLE | VIEW | DATASET | PDS | VDS | SOURCE} dataset [version] action.
struct ReflectionStatement {
  std::vector<std::string> dataset;  ///< The one to three parts of its name, without quotes.
  catalog::Version context;
  std::variant<CreateReflection, DropReflection, SetAcceleration, RenameReflection, RefreshReflections, SetRefresh,
               SetMaxStaleness, RouteReflections>
      action;
  bool is_of_source = false;  ///< Then the name is that of a whole source.
};

struct ExplainReflections {
  std::string query;
};

struct UseReference {
  catalog::Version version;
};

struct CreateReference {
  catalog::ReferenceKind kind{};
  bool if_not_exists = false;
  std::string name;
  catalog::Version from;
};

struct DropReference {
  catalog::ReferenceKind kind{};
  bool if_exists = false;
  std::string name;
  std::optional<std::string> at_commit;  ///< Where it must still be.
};

struct AssignReference {
  catalog::ReferenceKind kind{};
  std::string name;
  catalog::Version to;
};

struct MergeBranch {
  bool is_dry_run = false;
  std::string source;
  std::optional<std::string> target;
  catalog::Resolutions resolutions;
};

struct ShowReferences {
  catalog::ReferenceKind kind{};
};

struct ShowLog {
  catalog::Version version;
};

struct ShowDiff {
  catalog::Version before;
  catalog::Version after;
};

struct ShowCreate {
  catalog::ContentKind kind{};
  std::vector<std::string> dataset;
  catalog::Version version;
};

using ReferenceStatement = std::variant<UseReference, CreateReference, DropReference, AssignReference, MergeBranch,
                                        ShowReferences, ShowLog, ShowDiff, ShowCreate>;

/// One that says IN which source. That may be the lake.
struct InSource {
  std::string source;
  ReferenceStatement statement;
};

/// SHOW TABLES and SHOW VIEWS.
struct ShowDatasets {
  bool only_views = false;
  catalog::Version version;
  std::vector<std::string> place;
  std::optional<std::string> pattern;
  std::optional<std::string> as_written;  ///< Set if DuckDB has this form too, and is to answer it but for a source.
};

struct CreateSource {
  catalog::Source source;
  OnExisting on_existing = OnExisting::kFail;
};

struct DropSource {
  bool if_exists = false;
  std::string name;
};

using SourceStatement = std::variant<CreateSource, DropSource>;

/// CREATE ENGINE or DROP ENGINE.
struct ManageEngine {
  catalog::Engine engine;
  bool drops = false;
  OnExisting on_existing = OnExisting::kFail;  ///< IF EXISTS is `kKeep` too.
};

struct OptimizeTable {
  std::vector<std::string> table;
  catalog::Version context;
  iceberg::Compaction compaction;
  std::optional<catalog::WorkloadClause> workload;  ///< Then all rows are laid out anew.
};

struct RollbackTable {
  std::vector<std::string> table;
  catalog::Version context;
  catalog::Version to;
};

struct VacuumCatalog {
  bool is_dry_run = false;
  std::optional<std::string> older_than;
  std::int64_t retain_last = 1;
};

using UpkeepStatement = std::variant<OptimizeTable, RollbackTable, VacuumCatalog>;

struct UserStatement {
  enum class Verb : std::uint8_t { kCreate, kAlter, kDrop };

  Verb verb{};
  bool may_do_nothing = false;  ///< IF EXISTS, or IF NOT EXISTS.
  std::string name;
  std::optional<std::string> password;
  std::optional<catalog::Role> role;
};

/// RECOMMEND REFLECTIONS, or ACCELERATE WORKLOAD.
struct AdviceStatement {
  bool builds = false;
  std::optional<std::string> file;
  std::optional<std::string> budget;
};

/// A query, around its call of `sys.recommend_reflections`.
struct AdviceQuery {
  std::string before;
  std::vector<std::string> job_ids;
  std::string after;
};

/// ALTER LAKE SET AUTONOMOUS. What it does not give stays as it is.
struct SetAutonomy {
  bool is_on = false;
  std::optional<std::string> budget;
  bool has_usual_budget = false;
  std::optional<std::string> window;
};

/// Anything else is DuckDB's to parse.
struct EngineStatement : Translation {
  /// These clauses of CREATE TABLE are blanked out in `sql`, so that positions in DuckDB's messages still hold.
  catalog::Layout layout;
};

using Statement = std::variant<EngineStatement, ReflectionStatement, ExplainReflections, ReferenceStatement, InSource,
                               ShowDatasets, SourceStatement, UpkeepStatement, UserStatement, AdviceStatement,
                               AdviceQuery, SetAutonomy, ManageEngine>;

/// Parses one statement, with or without its semicolon.
Statement Parse(std::string_view text);

/// Of the lake or of a source. Null for any other statement.
const ReferenceStatement* AboutReferences(const Statement& statement);

}  // namespace mirrorlake::sql

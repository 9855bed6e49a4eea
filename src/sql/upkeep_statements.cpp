#include "sql/upkeep_statements.h"

#include "base/error.h"
#include "base/text.h"
#include "sql/layout_clauses.h"
#include "sql/names.h"
#include "sql/versions.h"

namespace mirrorlake::sql {
namespace {

constexpr std::int64_t kMegabyte = 1 << 20;

std::int64_t ParseAmount(Cursor& cursor) {
  cursor.Accept("=");
  return cursor.ExpectCount();
}

bool SeesOptions(const Cursor& cursor) {
  return cursor.SeesAny("( TARGET_FILE_SIZE_MB", "( MIN_FILE_SIZE_MB", "( MAX_FILE_SIZE_MB", "( MIN_INPUT_FILES");
}

void ParseOptions(Cursor& cursor, iceberg::Compaction& compaction) {
  std::optional<std::int64_t> least;
  std::optional<std::int64_t> most;
  cursor.List([&] {
    if (cursor.Accept("TARGET_FILE_SIZE_MB")) {
      compaction.target_bytes = ParseAmount(cursor) * kMegabyte;
    } else if (cursor.Accept("MIN_FILE_SIZE_MB")) {
      least = ParseAmount(cursor) * kMegabyte;
    } else if (cursor.Accept("MAX_FILE_SIZE_MB")) {
      most = ParseAmount(cursor) * kMegabyte;
    } else if (cursor.Accept("MIN_INPUT_FILES")) {
      compaction.fewest_files = ParseAmount(cursor);
    } else {
      cursor.FailExpecting("TARGET_FILE_SIZE_MB, MIN_FILE_SIZE_MB, MAX_FILE_SIZE_MB or MIN_INPUT_FILES");
    }
  });
  const std::int64_t target = compaction.target_bytes;
  const iceberg::Compaction usual{.target_bytes = target};
  compaction.least_bytes = least.value_or(usual.least_bytes);
  compaction.most_bytes = most.value_or(usual.most_bytes);
  if (target == 0 || compaction.least_bytes > target || compaction.most_bytes < target)
    Fail(ErrorKind::kInvalid, "TARGET_FILE_SIZE_MB must be above 0, and from MIN_FILE_SIZE_MB to MAX_FILE_SIZE_MB");
}

OptimizeTable ParseOptimize(Cursor& cursor, std::string_view text) {
  cursor.Expect("TABLE");
  OptimizeTable optimize{.table = ParseDatasetName(cursor), .context = ParseContext(cursor)};
  optimize.workload = AcceptWorkloadClause(cursor);
  if (optimize.workload) return optimize;
  optimize.compaction.only_manifests = cursor.Accept("REWRITE MANIFESTS");
  if (optimize.compaction.only_manifests) return optimize;
  cursor.Accept("REWRITE DATA");
  cursor.Accept("USING BIN_PACK");
  if (cursor.Accept("FOR PARTITIONS")) {
    if (cursor.AtEnd() || SeesOptions(cursor)) cursor.FailExpecting("a condition");
    const std::size_t start = cursor.token().offset;
    while (!cursor.AtEnd() && !cursor.SeesAny(")") && !SeesOptions(cursor)) cursor.SkipItem();
    optimize.compaction.condition = text.substr(start, cursor.taken_end() - start);
  }
  if (cursor.SeesAny("(")) ParseOptions(cursor, optimize.compaction);
  return optimize;
}

RollbackTable ParseRollback(Cursor& cursor) {
  RollbackTable rollback{.table = ParseDatasetName(cursor), .context = ParseContext(cursor)};
  cursor.Expect("TO");
  if (!cursor.SeesAny("SNAPSHOT", "TIMESTAMP", "TIMESTAMPTZ")) cursor.FailExpecting("SNAPSHOT or TIMESTAMP");
  rollback.to = ParseVersion(cursor);
  return rollback;
}

VacuumCatalog ParseVacuum(Cursor& cursor) {
  VacuumCatalog vacuum;
  while (!cursor.AtEnd()) {
    if (cursor.Accept("DRY RUN")) {
      vacuum.is_dry_run = true;
    } else if (cursor.Accept("OLDER_THAN")) {
      cursor.Accept("=");
      vacuum.older_than = cursor.ExpectString("a timestamp in single quotes");
    } else if (cursor.Accept("RETAIN_LAST")) {
      vacuum.retain_last = ParseAmount(cursor);
    } else if (cursor.token().IsName() && !cursor.SeesAny("EXPIRE")) {
      const std::string source = cursor.ExpectName("the name of a source");
      if (!EqualsIgnoringCase(source, catalog::kCatalogName))
        Fail(ErrorKind::kInvalid, "VACUUM is for the lake, whose name is {}, and leaves {} alone",
             catalog::kCatalogName, source);
    } else if (!cursor.Accept("EXPIRE SNAPSHOTS")) {
      cursor.FailExpecting("lake, OLDER_THAN, RETAIN_LAST or DRY RUN");
    }
  }
  return vacuum;
}

}  // namespace

std::optional<UpkeepStatement> ParseUpkeepStatement(std::string_view text) {
  Cursor cursor(text);
  std::optional<UpkeepStatement> statement;
  if (cursor.Accept("OPTIMIZE")) {
    statement = ParseOptimize(cursor, text);
  } else if (cursor.Accept("ROLLBACK TABLE")) {
    statement = ParseRollback(cursor);
  } else if (cursor.Accept("VACUUM CATALOG")) {
    statement = ParseVacuum(cursor);
  } else if (cursor.Accept("VACUUM TABLE")) {
    Fail(ErrorKind::kUnsupported,
         "VACUUM TABLE is not supported, as branches share a table's files; use VACUUM CATALOG");
  }
  if (statement) cursor.ExpectEnd();
  return statement;
}

}  // namespace mirrorlake::sql

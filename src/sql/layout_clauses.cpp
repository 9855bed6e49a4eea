#include "sql/layout_clauses.h"

#include <set>

#include "base/error.h"
#include "base/text.h"

namespace mirrorlake::sql {
namespace {

constexpr std::int64_t kMostFeatures = 4096;
constexpr std::int64_t kMostWarpFeatures = 256;
constexpr std::int64_t kLeastBlockRows = 16;
constexpr std::int64_t kMostBlockRows = 1 << 20;

catalog::PartitionTerm ParsePartitionTerm(Cursor& cursor) {
  const std::string name = cursor.ExpectName("a column or a partition transform");
  if (!cursor.Accept("(")) return {.column = name};
  std::string transform = Lowercase(name);
  if (transform == "bucket" || transform == "truncate") {
    if (cursor.token().kind != Token::Kind::kNumber)
      cursor.FailExpecting(std::format("a number, as in {}(16, c)", name));
    transform += std::format("[{}]", cursor.Take().text);
    cursor.Expect(",");
  }
  catalog::PartitionTerm term{.transform = iceberg::Transform::Parse(transform)};
  term.column = cursor.ExpectName("a column");
  cursor.Expect(")");
  return term;
}

std::int64_t ParseSize(Cursor& cursor, std::string_view option, std::int64_t least, std::int64_t most) {
  const std::int64_t size = cursor.ExpectCount();
  if (cursor.SeesAny(".")) Fail(ErrorKind::kInvalid, "{} must be a whole number", option);
  if (size < least || size > most)
    Fail(ErrorKind::kInvalid, "{} must be from {} to {}, not {}", option, least, most, size);
  return size;
}

void ParseWorkloadOption(Cursor& cursor, catalog::WorkloadClause& clause, std::set<std::string>& given) {
  if (!cursor.SeesAny("METHOD", "FEATURES", "BLOCK_ROWS")) cursor.FailExpecting("method, features or block_rows");
  const std::string option = Lowercase(cursor.Take().text);
  if (!given.insert(option).second) Fail(ErrorKind::kInvalid, "The option {} is given twice", option);
  cursor.Expect("=");
  if (option == "features") {
    clause.features = ParseSize(cursor, option, 1, kMostFeatures);
  } else if (option == "block_rows") {
    clause.block_rows = ParseSize(cursor, option, kLeastBlockRows, kMostBlockRows);
  } else {
    const std::string method = Lowercase(cursor.ExpectString("'tree' or 'warp'"));
    if (method != "tree" && method != "warp")
      Fail(ErrorKind::kInvalid, "method must be 'tree' or 'warp', not '{}'", method);
    clause.is_warp = method == "warp";
  }
}

}  // namespace

std::optional<catalog::WorkloadClause> AcceptWorkloadClause(Cursor& cursor) {
  if (!cursor.Accept("LAYOUT")) return std::nullopt;
  cursor.Expect("BY WORKLOAD");
  catalog::WorkloadClause clause;
  if (cursor.Accept("FROM")) clause.file = cursor.ExpectString("the name of a file in single quotes");
  std::set<std::string> given;
  if (cursor.Accept("WITH")) cursor.List([&] { ParseWorkloadOption(cursor, clause, given); });
  if (clause.is_warp && clause.features > kMostWarpFeatures)
    Fail(ErrorKind::kInvalid, "With method = 'warp', features must be at most {}", kMostWarpFeatures);
  return clause;
}

std::vector<std::string> ParseColumns(Cursor& cursor) {
  std::vector<std::string> columns;
  cursor.List([&] { columns.push_back(cursor.ExpectName("a column")); });
  return columns;
}

bool AcceptLayoutClause(Cursor& cursor, catalog::Layout& layout) {
  // DISTRIBUTE BY, STRIPED, CONSOLIDATED and ARROW CACHE tune a Dremio cluster. Here they only let old scripts run.
  if (cursor.AcceptAny("PARTITION", "STRIPED PARTITION", "CONSOLIDATED PARTITION")) {
    cursor.Expect("BY");
    if (!layout.partition_by.empty()) Fail(ErrorKind::kInvalid, "PARTITION BY is given twice");
    cursor.List([&] { layout.partition_by.push_back(ParsePartitionTerm(cursor)); });
  } else if (cursor.Accept("LOCALSORT")) {
    cursor.Expect("BY");
    if (!layout.sort_by.empty()) Fail(ErrorKind::kInvalid, "LOCALSORT BY is given twice");
    layout.sort_by = ParseColumns(cursor);
  } else if (const auto clause = AcceptWorkloadClause(cursor)) {
    if (layout.workload) Fail(ErrorKind::kInvalid, "LAYOUT BY WORKLOAD is given twice");
    layout.workload = clause;
  } else if (cursor.Accept("DISTRIBUTE")) {
    cursor.Expect("BY");
    ParseColumns(cursor);
  } else {
    return cursor.Accept("ARROW CACHE");
  }
  if (layout.workload && !layout.sort_by.empty())
    Fail(ErrorKind::kInvalid, "LAYOUT BY WORKLOAD and LOCALSORT BY each decide the order of the rows; give only one");
  return true;
}

}  // namespace mirrorlake::sql

#include "sql/layout_clauses.h"

#include "base/error.h"
#include "base/text.h"

namespace mirrorlake::sql {
namespace {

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

}  // namespace

std::vector<std::string> ParseColumns(Cursor& cursor) {
  std::vector<std::string> columns;
  cursor.List([&] { columns.push_back(cursor.ExpectName("a column")); });
  return columns;
}

bool AcceptLayoutClause(Cursor& cursor, catalog::Layout& layout) {
  cursor.Refuse("LAYOUT BY WORKLOAD");
  // DISTRIBUTE BY, STRIPED, CONSOLIDATED and ARROW CACHE tune a Dremio cluster. Here they only let old scripts run.
  if (cursor.AcceptAny("PARTITION", "STRIPED PARTITION", "CONSOLIDATED PARTITION")) {
    cursor.Expect("BY");
    if (!layout.partition_by.empty()) Fail(ErrorKind::kInvalid, "PARTITION BY is given twice");
    cursor.List([&] { layout.partition_by.push_back(ParsePartitionTerm(cursor)); });
  } else if (cursor.Accept("LOCALSORT")) {
    cursor.Expect("BY");
    if (!layout.sort_by.empty()) Fail(ErrorKind::kInvalid, "LOCALSORT BY is given twice");
    layout.sort_by = ParseColumns(cursor);
  } else if (cursor.Accept("DISTRIBUTE")) {
    cursor.Expect("BY");
    ParseColumns(cursor);
  } else {
    return cursor.Accept("ARROW CACHE");
  }
  return true;
}

}  // namespace mirrorlake::sql

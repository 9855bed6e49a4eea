#include "sql/statement.h"

#include <utility>

#include "base/error.h"
#include "sql/cursor.h"
#include "sql/layout_clauses.h"
#include "sql/reflection_ddl.h"
#include "sql/secrets.h"

namespace mirrorlake::sql {
namespace {

/// Moves the layout clauses of CREATE TABLE from the statement's text to its `layout`. The cursor is after CREATE.
void ExtractLayout(Cursor& cursor, EngineStatement& statement) {
  cursor.Accept("OR REPLACE");
  const bool is_temporary = cursor.AcceptAny("TEMP", "TEMPORARY", "LOCAL TEMP", "LOCAL TEMPORARY");
  if (!cursor.Accept("TABLE")) return;
  cursor.Accept("IF NOT EXISTS");
  cursor.Take();
  while (cursor.Accept(".")) cursor.Take();

  while (!cursor.AtEnd() && !cursor.SeesAny("AS")) {
    RefuseVersionClause(cursor);
    const std::size_t start = cursor.token().offset;
    if (!AcceptLayoutClause(cursor, statement.layout)) {
      cursor.SkipItem();
      continue;
    }
    for (std::size_t i = start; i < cursor.token().offset; ++i) {
      if (statement.sql[i] != '\n') statement.sql[i] = ' ';
    }
  }
  if (is_temporary && !statement.layout.KeepsRowOrder()) {
    Fail(ErrorKind::kUnsupported, "PARTITION BY and LOCALSORT BY are not supported on temporary tables");
  }
}

}  // namespace

Statement Parse(std::string_view text) {
  // DuckDB would stop reading there, and run what came before.
  if (text.find('\0') != std::string_view::npos) {
    Fail(ErrorKind::kInvalid, "The statement holds a NUL byte; SQL must be text in UTF-8");
  }
  Cursor cursor(text);
  if (cursor.Accept("ALTER")) {
    if (auto statement = ParseReflectionDdl(cursor)) return *std::move(statement);
  } else if (cursor.Accept("EXPLAIN REFLECTIONS")) {
    if (cursor.AtEnd()) cursor.FailExpecting("a query");
    return ExplainReflections{.query = std::string(text.substr(cursor.token().offset))};
  } else if (cursor.Accept("EXPLAIN") && cursor.SeesAny("(", "ANALYZE", "ANALYSE")) {
    cursor.SkipItem();
  }
  EngineStatement statement{.sql = std::string(text), .holds_secret = HoldsSecret(text)};
  if (cursor.Accept("CREATE")) ExtractLayout(cursor, statement);
  return statement;
}

}  // namespace mirrorlake::sql

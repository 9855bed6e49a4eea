#include "sql/effects.h"

#include "sql/cursor.h"
#include "sql/statement.h"

namespace mirrorlake::sql {

bool IsQuery(std::string_view statement) {
  Cursor cursor(statement);
  if (cursor.Accept("EXPLAIN")) return !cursor.SeesAny("(", "ANALYZE", "ANALYSE");
  if (!cursor.Accept("WITH"))
    return cursor.SeesAny("SELECT", "FROM", "VALUES", "(", "SHOW", "DESCRIBE", "SUMMARIZE", "RECOMMEND");
  while (!cursor.AtEnd() && !cursor.SeesAny("SELECT", "FROM", "INSERT", "UPDATE", "DELETE", "MERGE")) cursor.SkipItem();
  return cursor.SeesAny("SELECT", "FROM");
}

bool ChangesSession(std::string_view statement) {
  Cursor cursor(statement);
  if (cursor.AcceptAny("CREATE OR REPLACE", "CREATE")) return cursor.SeesAny("TEMP", "TEMPORARY", "LOCAL");
  return cursor.SeesAny("SET", "USE", "ALTER SESSION", "PRAGMA", "BEGIN", "START");
}

std::optional<std::string> TableWrittenBy(std::string_view statement) {
  Cursor cursor(statement);
  if (!cursor.AcceptAny("INSERT INTO", "UPDATE", "DELETE FROM", "MERGE INTO", "COPY INTO")) return std::nullopt;
  Token name = cursor.Take();
  while (cursor.Accept(".")) name = cursor.Take();
  return name.IsName() ? std::optional(name.Name()) : std::nullopt;
}

bool MayJoinTransaction(std::string_view statement) {
  if (IsQuery(statement) ||
      Cursor(statement).SeesAny("SET", "RESET", "USE", "ALTER SESSION", "PREPARE", "PIVOT", "UNPIVOT", "BEGIN", "START",
                                "COMMIT", "END", "ROLLBACK", "ABORT"))
    return false;
  return std::holds_alternative<EngineStatement>(Parse(statement));
}

}  // namespace mirrorlake::sql

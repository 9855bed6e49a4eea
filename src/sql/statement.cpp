#include "sql/statement.h"

#include <utility>

#include "base/error.h"
#include "sql/advice_statements.h"
#include "sql/copy_into.h"
#include "sql/cursor.h"
#include "sql/layout_clauses.h"
#include "sql/reference_statements.h"
#include "sql/reflection_ddl.h"
#include "sql/source_statements.h"
#include "sql/upkeep_statements.h"
#include "sql/user_statements.h"

namespace mirrorlake::sql {
namespace {

/// Moves the layout clauses of CREATE TABLE from the statement's text to its `layout`. The cursor is after CREATE.
void ExtractLayout(Cursor& cursor, EngineStatement& statement) {
  cursor.Accept("OR REPLACE");
  cursor.AcceptAny("TEMP", "TEMPORARY", "LOCAL TEMP", "LOCAL TEMPORARY");
  if (!cursor.Accept("TABLE")) return;
  cursor.Accept("IF NOT EXISTS");
  cursor.Take();
  while (cursor.Accept(".")) cursor.Take();

  while (!cursor.AtEnd() && !cursor.SeesAny("AS")) {
    const std::size_t start = cursor.token().offset;
    if (!AcceptLayoutClause(cursor, statement.layout)) {
      cursor.SkipItem();
      continue;
    }
    for (std::size_t i = start; i < cursor.token().offset; ++i) {
      if (statement.sql[i] != '\n') statement.sql[i] = ' ';
    }
  }
  if (statement.layout.workload && cursor.AtEnd()) {
    Fail(ErrorKind::kInvalid,
         "LAYOUT BY WORKLOAD learns from rows: use CREATE TABLE ... AS, or load the table and then OPTIMIZE TABLE");
  }
  for (; !cursor.AtEnd(); cursor.SkipItem()) {
    if (cursor.token().Is("LAYOUT") && cursor.SeesAny("LAYOUT BY WORKLOAD"))
      Fail(ErrorKind::kInvalid, "LAYOUT BY WORKLOAD comes before AS, as in CREATE TABLE t LAYOUT BY WORKLOAD AS ...");
  }
}

EngineStatement ParseEngineStatement(std::string_view text) {
  const Translation translation = Translate(text);
  EngineStatement statement{translation};
  Cursor cursor(translation.sql);
  if (cursor.Accept("EXPLAIN") && cursor.SeesAny("(", "ANALYZE", "ANALYSE")) cursor.SkipItem();
  if (cursor.Accept("CREATE")) ExtractLayout(cursor, statement);
  return statement;
}

/// Dremio's ALTER SESSION SET and RESET are DuckDB's SET and RESET.
EngineStatement ParseSessionSetting(const Cursor& cursor, std::string_view text) {
  if (!cursor.SeesAny("SET", "RESET")) cursor.FailExpecting("SET or RESET");
  return {{.sql = std::string(text.substr(cursor.token().offset))}};
}

}  // namespace

Statement Parse(std::string_view text) {
  // DuckDB would stop reading there, and run what came before.
  if (text.find('\0') != std::string_view::npos) {
    Fail(ErrorKind::kInvalid, "The statement holds a NUL byte; SQL must be text in UTF-8");
  }
  Cursor cursor(text);
  if (auto statement = ParseReferenceStatement(cursor)) return *std::move(statement);
  if (auto statement = ParseShowDatasets(text)) return *std::move(statement);
  if (auto statement = ParseSourceStatement(cursor)) return *std::move(statement);
  if (auto statement = ParseEngineDdl(cursor)) return *std::move(statement);
  if (auto statement = ParseUserStatement(cursor)) return *std::move(statement);
  if (auto statement = ParseAdviceStatement(cursor)) return *std::move(statement);
  if (auto statement = ParseAdviceQuery(text)) return *std::move(statement);
  if (const auto insert = TranslateCopyInto(text)) return ParseEngineStatement(*insert);
  if (auto statement = ParseUpkeepStatement(text)) return *std::move(statement);
  if (cursor.Accept("ALTER")) {
    if (cursor.Accept("SESSION")) return ParseSessionSetting(cursor, text);
    if (auto statement = ParseReflectionDdl(cursor)) return *std::move(statement);
  } else if (cursor.Accept("EXPLAIN REFLECTIONS")) {
    if (cursor.AtEnd()) cursor.FailExpecting("a query");
    return ExplainReflections{.query = Translate(text.substr(cursor.token().offset)).sql};
  }
  return ParseEngineStatement(text);
}

const ReferenceStatement* AboutReferences(const Statement& statement) {
  const auto* in = std::get_if<InSource>(&statement);
  return in != nullptr ? &in->statement : std::get_if<ReferenceStatement>(&statement);
}

}  // namespace mirrorlake::sql

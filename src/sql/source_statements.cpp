#include "sql/source_statements.h"

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "sql/if_not_exists.h"

namespace mirrorlake::sql {
namespace {

std::string ParseSecret(Cursor& cursor, const std::string& option) {
  if (!cursor.SeesAny("env (", "file (")) {
    Fail(ErrorKind::kInvalid, "The lake stores no secret. Write {0} = env('VARIABLE') or {0} = file('path')", option);
  }
  const std::string place = Lowercase(cursor.Take().text) + ":";
  std::string name;
  cursor.List([&] { name += cursor.ExpectString("a name in single quotes"); });
  return place + (place == "file:" && !name.empty() ? std::filesystem::absolute(name).string() : name);
}

std::string ParseValue(Cursor& cursor) {
  const std::string sign = cursor.Accept("-") ? "-" : "";
  if (cursor.token().kind == Token::Kind::kNumber || cursor.SeesAny("true", "false"))
    return sign + Lowercase(cursor.Take().text);
  return cursor.ExpectString("a text in single quotes, a number, true or false");
}

std::map<std::string, std::string> ParseAssignments(Cursor& cursor) {
  std::map<std::string, std::string> options;
  if (cursor.AtEnd() || cursor.Accept("( )")) return options;
  cursor.List([&] {
    const std::string option = Lowercase(cursor.ExpectName("an option"));
    cursor.Expect("=");
    const std::string value = catalog::IsSecretOption(option) ? ParseSecret(cursor, option) : ParseValue(cursor);
    if (!options.emplace(option, value).second) Fail(ErrorKind::kInvalid, "The option {} is given twice", option);
  });
  return options;
}

CreateSource ParseCreateSource(Cursor& cursor, OnExisting on_existing) {
  CreateSource create{.on_existing = ParseIfNotExists(cursor, on_existing)};
  catalog::Source& source = create.source;
  source.name = Lowercase(cursor.ExpectName("a name for the source"));
  cursor.Expect("TYPE");
  source.type = catalog::SourceTypeNamed(cursor.ExpectName("files, postgres, sqlite, iceberg or nessie"));
  source.options = ParseAssignments(cursor);
  return create;
}

}  // namespace

std::optional<SourceStatement> ParseSourceStatement(Cursor cursor) {
  std::optional<SourceStatement> statement;
  if (cursor.Accept("CREATE SOURCE")) {
    statement = ParseCreateSource(cursor, OnExisting::kFail);
  } else if (cursor.Accept("CREATE OR REPLACE SOURCE")) {
    statement = ParseCreateSource(cursor, OnExisting::kReplace);
  } else if (cursor.Accept("DROP SOURCE")) {
    statement = DropSource{.if_exists = cursor.Accept("IF EXISTS"),
                           .name = Lowercase(cursor.ExpectName("the name of a source"))};
  }
  if (statement) cursor.ExpectEnd();
  return statement;
}

std::optional<ManageEngine> ParseEngineDdl(Cursor cursor) {
  ManageEngine statement{.drops = cursor.Accept("DROP ENGINE")};
  if (cursor.Accept("CREATE OR REPLACE ENGINE")) {
    statement.on_existing = OnExisting::kReplace;
  } else if (!statement.drops && !cursor.Accept("CREATE ENGINE")) {
    return std::nullopt;
  }
  if (!statement.drops) statement.on_existing = ParseIfNotExists(cursor, statement.on_existing);
  if (statement.drops && cursor.Accept("IF EXISTS")) statement.on_existing = OnExisting::kKeep;
  catalog::Engine& engine = statement.engine;
  engine.name = Lowercase(cursor.ExpectName("the name of an engine"));
  if (!statement.drops) {
    cursor.Expect("TYPE");
    cursor.Expect("spark");
    for (const auto& [option, value] : ParseAssignments(cursor)) {
      if (option != "url" && option != "token")
        Fail(ErrorKind::kInvalid, "An engine has no option {}; it has url and token", option);
      (option == "url" ? engine.url : engine.token) = value;
    }
  }
  cursor.ExpectEnd();
  return statement;
}

}  // namespace mirrorlake::sql

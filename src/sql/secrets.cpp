#include "sql/secrets.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"
#include "sql/cursor.h"

namespace mirrorlake::sql {
namespace {

bool MentionsCredential(std::string_view text) {
  constexpr std::array kSigns = {"secret", "password", "token", "_key", "@"};  // The last as in user:password@host.
  const std::string lower = Lowercase(text);
  return std::ranges::any_of(kSigns, [&](const char* sign) { return lower.find(sign) != std::string::npos; });
}

/// No valid query has that, but a mistyped CREATE USER does, wherever it stands.
bool HasPasswordClause(std::string_view statement) {
  if (!Lowercase(statement).contains("password")) return false;
  for (Cursor cursor(statement); cursor.token().kind != Token::Kind::kEnd;) {
    if (cursor.Take().Is("PASSWORD") && cursor.token().text.starts_with('\'')) return true;
  }
  return false;
}

}  // namespace

bool HoldsSecret(std::string_view statement) {
  if (HasPasswordClause(statement)) return true;
  Cursor cursor(statement);
  if (cursor.Accept("EXPLAIN")) {
    if (cursor.SeesAny("(", "ANALYZE", "ANALYSE")) cursor.SkipItem();
  }
  const Token verb = cursor.token();
  if (verb.Is("SELECT") || verb.Is("WITH") || verb.Is("FROM") || verb.Is("DROP")) return false;
  if (cursor.SeesAny("SET", "ALTER SESSION", "PRAGMA", "ATTACH"))
    return MentionsCredential(statement.substr(verb.offset));
  // Any other verb will do, as a mistyped CREATE gives away as much as a correct one.
  cursor.Take();
  while (cursor.AcceptAny("OR", "REPLACE", "PERSISTENT", "TEMPORARY", "TEMP")) {
  }
  if (cursor.SeesAny("USER") && statement.find_first_of("'\"$") != std::string_view::npos) return true;
  return cursor.SeesAny("SECRET") || (cursor.SeesAny("USER", "SOURCE", "ENGINE") && MentionsCredential(statement));
}

}  // namespace mirrorlake::sql

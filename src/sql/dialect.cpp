#include "sql/dialect.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "sql/versions.h"

namespace mirrorlake::sql {
namespace {

using catalog::Version;

/// It starts with an invisible separator, so no real name holds it, yet it reads well in DuckDB's messages.
constexpr std::string_view kVersionMark = "\u2063 AT ";

bool IsAny(const Token& token, const auto&... words) { return (token.Is(words) || ...); }

/// Whether a name comes next, rather than one of the keywords that can follow a table.
bool SeesAlias(const Cursor& cursor) {
  return cursor.token().IsName() &&
         !IsAny(cursor.token(), "ANTI", "ASOF", "AT", "CROSS", "EXCEPT", "FETCH", "FOR", "FROM", "FULL", "GROUP",
                "HAVING", "INNER", "INTO", "JOIN", "INTERSECT", "LEFT", "LIMIT", "NATURAL", "OFFSET", "ON", "ORDER",
                "PIVOT", "POSITIONAL", "QUALIFY", "RETURNING", "RIGHT", "SELECT", "SEMI", "SET", "TABLESAMPLE", "UNION",
                "UNPIVOT", "USING", "WHEN", "WHERE", "WINDOW", "WITH");
}

/// Whether a CREATE TABLE goes on to a query.
bool SeesQuery(Cursor cursor) {
  while (!cursor.AtEnd() && !cursor.SeesAny("AS")) cursor.SkipItem();
  return !cursor.AtEnd();
}

/// Whether what follows a name makes it that of a WITH query.
bool SeesWithQuery(Cursor cursor) {
  cursor.Take();
  if (cursor.SeesAny("(")) cursor.SkipItem();
  return cursor.SeesAny("AS (", "AS MATERIALIZED (", "AS NOT MATERIALIZED (");
}

/// Reads AT and a computed time, such as `now() - INTERVAL 1 HOUR`, and returns where that starts.
std::optional<std::size_t> AcceptComputedTime(Cursor& cursor) {
  Cursor ahead = cursor;
  ahead.Take();
  Cursor typed = ahead;
  const bool is_typed = typed.AcceptAny("TIMESTAMP", "TIMESTAMPTZ");
  const bool is_literal = is_typed && typed.token().kind == Token::Kind::kString;
  const std::size_t start = (is_literal ? ahead : typed).token().offset;
  const Token first = (ahead = typed).Take();
  if (first.kind == Token::Kind::kWord && ahead.SeesAny("(")) {
    ahead.SkipItem();
  } else if (first.kind != Token::Kind::kString && !IsAny(first, "CURRENT_TIMESTAMP", "CURRENT_DATE")) {
    return std::nullopt;
  }
  if (is_literal && !ahead.SeesAny("+ INTERVAL", "- INTERVAL")) return std::nullopt;
  while (ahead.AcceptAny("+ INTERVAL", "- INTERVAL")) {
    ahead.SkipItem();
    for (const std::string unit : {"MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH",
                                   "QUARTER", "YEAR", "DECADE"})
      ahead.AcceptAny(unit, unit + "S");
  }
  cursor = ahead;
  return start;
}

class Translator {
 public:
  explicit Translator(std::string_view text) : text_(text), cursor_(text) {}

  Translation Run() {
    while (cursor_.token().kind != Token::Kind::kEnd) {
      const bool follows_table = !name_.empty() && !IsAny(last_[0], "AS", ".");
      if (follows_table && cursor_.token().Is("AT") && TranslateClause()) {
        name_.clear();
      } else if (!IsAny(last_[0], "FROM", "JOIN", ",") || !TranslateFunction()) {
        Advance();
      }
    }
    Replace(text_.size(), text_.size(), "");
    return std::move(result_);
  }

 private:
  /// What is known within one pair of parentheses.
  struct Level {
    std::set<std::string> with_queries;
    std::string being_defined;  ///< Within its own text, a WITH query's name still means the table.
  };

  void Advance() {
    if (cursor_.token().IsName() && IsAny(last_[0], "WITH", "RECURSIVE", ",") && SeesWithQuery(cursor_))
      levels_.back().being_defined = Lowercase(cursor_.token().Name());
    const Token token = cursor_.Take();
    if (token.Is("(")) levels_.emplace_back();
    if (token.Is(")") && levels_.size() > 1) {
      levels_.pop_back();
      Level& level = levels_.back();
      if (!level.being_defined.empty() && !cursor_.SeesAny("AS"))
        level.with_queries.insert(std::exchange(level.being_defined, ""));
    }
    if (!token.Is(".") && !last_[0].Is(".")) {
      name_.clear();
      before_name_ = last_;
    }
    if (token.IsName()) name_.push_back(token);
    last_ = {token, last_[0]};
  }

  void Replace(std::size_t start, std::size_t end, std::string_view replacement) {
    result_.sql.append(text_.substr(copied_, start - copied_)).append(replacement);
    copied_ = end;
  }

  bool TranslateClause() {
    const std::size_t start = cursor_.token().offset;
    if (const std::optional<std::size_t> time = AcceptComputedTime(cursor_)) {
      ReadAt(start, std::format("TIMESTAMP => {}", text_.substr(*time, cursor_.taken_end() - *time)));
      return true;
    }
    const std::optional<Version> version = AcceptVersionClause(cursor_);
    if (!version) return false;
    const Token& keyword = before_name_[0];
    const bool is_emptied = keyword.Is("TRUNCATE") || (keyword.Is("TABLE") && before_name_[1].Is("TRUNCATE"));
    const bool is_defined =
        (IsAny(keyword, "VIEW", "SCHEMA", "EXISTS", "COPY") &&
         !IsAny(before_name_[1], "FROM", "JOIN", "USING", ",", ".", "(")) ||
        (keyword.Is("TABLE") && IsAny(before_name_[1], "CREATE", "REPLACE", "TEMP", "TEMPORARY", "ALTER", "DROP"));
    const bool is_changed = keyword.Is("UPDATE") || (keyword.Is("FROM") && before_name_[1].Is("DELETE")) ||
                            (keyword.Is("INTO") && before_name_[1].Is("MERGE"));
    if (is_defined && IsAny(before_name_[1], "TEMP", "TEMPORARY"))
      Fail(ErrorKind::kInvalid, "A temporary table or view is on no branch, so it takes no AT");
    if (is_defined && (Cursor(text_).SeesAny("CREATE VIEW", "CREATE OR REPLACE VIEW") || !SeesQuery(cursor_))) {
      result_.context = *version;
      std::ranges::transform(name_, std::back_inserter(result_.target), &Token::Name);
      if (keyword.Is("SCHEMA") || Cursor(text_).SeesAny("CREATE SCHEMA", "DROP SCHEMA")) result_.target.emplace_back();
      Replace(start, cursor_.taken_end(), "");
    } else if (is_defined || is_changed || keyword.Is("INTO") || is_emptied) {
      WriteAt(*version);
      // The statement's conditions know the table by its own name.
      if (is_changed && !cursor_.SeesAny("AS") && !SeesAlias(cursor_))
        result_.sql += " AS " + std::string(name_.back().text);
    } else {
      ReadAt(start, "VERSION => " + Quote(ToSql(*version), '\''));
    }
    return true;
  }

  void ReadAt(std::size_t start, const std::string& version) {
    // DuckDB would ignore the version. The name may be an alias that comes first, as DuckDB has it.
    const Token& before = before_name_[before_name_[0].Is("AS") ? 1 : 0];
    for (const Token& table : {name_[0], before}) {
      const auto has_name = [&](const Level& level) { return level.with_queries.contains(Lowercase(table.Name())); };
      if (name_.size() == 1 && std::ranges::any_of(levels_, has_name))
        Fail(ErrorKind::kInvalid, "{} is a WITH query, which takes no AT; put that after its tables", table.Name());
    }
    if (IsAny(before_name_[0], "DESCRIBE", "DESC", "SUMMARIZE")) Replace(name_[0].offset, name_[0].offset, "FROM ");
    if (before_name_[0].Is("TABLE")) Replace(before_name_[0].offset, before_name_[0].End(), "FROM");
    Replace(start, cursor_.taken_end(), "");
    // DuckDB wants the alias first.
    if (cursor_.Accept("AS") || SeesAlias(cursor_)) {
      cursor_.Take();
      if (cursor_.SeesAny("(")) cursor_.SkipItem();
    }
    Replace(cursor_.taken_end(), cursor_.taken_end(), std::format(" AT ({})", version));
  }

  /// The schema too may exist only in that version.
  void WriteAt(const Version& version) {
    result_.target.clear();
    for (const Token& part : name_) {
      const bool is_catalog = result_.target.empty() && name_.size() > 1 &&
                              (name_.size() > 2 || EqualsIgnoringCase(part.Name(), catalog::kCatalogName));
      result_.target.push_back(is_catalog ? part.Name() : part.Name() + std::string(kVersionMark) + ToSql(version));
    }
    Replace(name_[0].offset, cursor_.taken_end(), Join(result_.target, ".", QuoteName));
  }

  /// `TABLE(f(a))` becomes `f(a)`, and `f(a) AT version` becomes `f(a, version := '...')`.
  bool TranslateFunction() {
    if (!cursor_.token().Is("TABLE") && !Lowercase(cursor_.token().text).starts_with("table_")) return false;
    Cursor ahead = cursor_;
    const bool is_wrapped = ahead.Accept("TABLE (");
    const std::size_t call = ahead.Take().offset;
    while (ahead.Accept(".")) ahead.Take();
    if (!ahead.SeesAny("(")) return false;
    const std::string_view comma = ahead.SeesAny("( )") ? "" : ", ";
    ahead.SkipItem();
    const std::size_t closing = ahead.taken_end() - 1;
    if (is_wrapped && !ahead.Accept(")")) return false;
    const std::optional<Version> version = AcceptVersionClause(ahead);
    if (!is_wrapped && !version) return false;
    Replace(cursor_.token().offset, ahead.taken_end(),
            std::format(" {}{})", text_.substr(call, closing - call),
                        version ? std::format("{}version := {}", comma, Quote(ToSql(*version), '\'')) : ""));
    cursor_ = ahead;
    last_ = {};
    name_.clear();
    return true;
  }

  std::string_view text_;
  Cursor cursor_;
  std::vector<Level> levels_{1};
  std::array<Token, 2> last_;  ///< The latest first.
  std::vector<Token> name_;    ///< The parts of the name that they end, if they do.
  std::array<Token, 2> before_name_;
  std::size_t copied_ = 0;
  Translation result_;
};

/// Most statements need no translation. Those nested beyond all use are left for DuckDB to refuse, as looking ahead
/// over parentheses would take long.
bool NeedsTranslation(std::string_view text) {
  constexpr int kDeepest = 1000;
  bool has_keyword = false;
  int depth = 0;
  for (Cursor cursor(text); cursor.token().kind != Token::Kind::kEnd; cursor.Take()) {
    has_keyword |= IsAny(cursor.token(), "AT", "TABLE");
    depth = std::max(depth + (cursor.token().Is("(") ? 1 : 0) - (cursor.token().Is(")") ? 1 : 0), 0);
    if (depth > kDeepest) return false;
  }
  return has_keyword;
}

}  // namespace

Translation Translate(std::string_view text) {
  return NeedsTranslation(text) ? Translator(text).Run() : Translation{std::string(text)};
}

VersionedName SplitName(const std::string& name) {
  const std::size_t mark = name.find(kVersionMark);
  if (mark == std::string::npos) return {name};
  return {name.substr(0, mark), ParseVersion(std::string_view(name).substr(mark + kVersionMark.size()))};
}

}  // namespace mirrorlake::sql

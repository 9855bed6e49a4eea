#include "sql/dialect.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "sql/versions.h"

namespace mirrorlake::sql {
namespace {

using catalog::Version;

/// It starts with an invisible separator, so no real name holds it, yet it reads well in DuckDB's messages.
constexpr std::string_view kVersionMark = "\u2063 AT ";

/// The keywords that can follow a table, and so are not its alias.
constexpr std::array kAfterTable = {
    "ANTI",   "ASOF",    "AT",         "CROSS",   "EXCEPT",    "FETCH",  "FOR",    "FROM",    "FULL",   "GROUP",
    "HAVING", "INNER",   "INTO",       "JOIN",    "INTERSECT", "LEFT",   "LIMIT",  "NATURAL", "OFFSET", "ON",
    "ORDER",  "PIVOT",   "POSITIONAL", "QUALIFY", "RETURNING", "RIGHT",  "SELECT", "SEMI",    "SET",    "TABLESAMPLE",
    "UNION",  "UNPIVOT", "USING",      "WHEN",    "WHERE",     "WINDOW", "WITH"};

bool IsAny(const Token& token, const auto&... words) { return (token.Is(words) || ...); }

bool SeesAlias(const Cursor& cursor) {
  return cursor.token().IsName() &&
         std::ranges::none_of(kAfterTable, [&](const char* keyword) { return cursor.token().Is(keyword); });
}

/// Whether a CREATE TABLE goes on to a query.
bool SeesQuery(Cursor cursor) {
  while (!cursor.AtEnd() && !cursor.SeesAny("AS")) cursor.SkipItem();
  return !cursor.AtEnd();
}

class Translator {
 public:
  explicit Translator(std::string_view text) : text_(text), cursor_(text), verb_(cursor_.token()) {}

  Translation Run() {
    while (cursor_.token().kind != Token::Kind::kEnd) {
      const Token& token = cursor_.token();
      const std::size_t start = token.offset;
      if (token.Is("TABLE") && IsAny(last_[0], "FROM", "JOIN", ",") && TranslateFunction()) continue;
      const bool may_be_clause = token.Is("AT") && !name_.empty() && !IsAny(last_[0], "AS", ".");
      if (const std::optional<Version> version = may_be_clause ? AcceptVersionClause(cursor_) : std::nullopt) {
        TranslateClause(start, *version);
        name_.clear();
      } else {
        Advance();
      }
    }
    Replace(text_.size(), text_.size(), "");
    return std::move(result_);
  }

 private:
  void Advance() {
    const Token token = cursor_.Take();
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

  void TranslateClause(std::size_t start, const Version& version) {
    const Token& keyword = before_name_[0];
    const bool is_defined = IsAny(keyword, "TABLE", "VIEW", "SCHEMA", "EXISTS", "COPY") && !verb_.Is("TRUNCATE");
    const bool is_changed = IsAny(keyword, "UPDATE") || (keyword.Is("FROM") && before_name_[1].Is("DELETE")) ||
                            (keyword.Is("INTO") && before_name_[1].Is("MERGE"));
    if (is_defined && IsAny(before_name_[1], "TEMP", "TEMPORARY"))
      Fail(ErrorKind::kInvalid, "A temporary table or view is on no branch, so it takes no AT");
    if (is_defined && (keyword.Is("VIEW") || is_view_ || !SeesQuery(cursor_))) {
      result_.context = version;
      Replace(start, cursor_.taken_end(), "");
    } else if (is_defined || is_changed || keyword.Is("INTO") || verb_.Is("TRUNCATE")) {
      MarkName(version);
      // The statement's conditions know the table by its own name.
      if (is_changed && !cursor_.SeesAny("AS") && !SeesAlias(cursor_))
        result_.sql += " AS " + std::string(name_.back().text);
    } else {
      if (IsAny(keyword, "DESCRIBE", "DESC", "SUMMARIZE")) Replace(name_[0].offset, name_[0].offset, "FROM ");
      Replace(start, cursor_.taken_end(), "");
      // DuckDB wants the alias first.
      if (cursor_.Accept("AS") || SeesAlias(cursor_)) {
        cursor_.Take();
        if (cursor_.SeesAny("(")) cursor_.SkipItem();
      }
      Replace(cursor_.taken_end(), cursor_.taken_end(),
              std::format(" AT (VERSION => {})", Quote(ToSql(version), '\'')));
    }
  }

  /// The schema too may exist only in that version.
  void MarkName(const Version& version) {
    Replace(name_[0].offset, cursor_.taken_end(), Join(name_, ".", [&](const Token& part) {
              const bool is_catalog = &part == name_.data() && name_.size() > 1 &&
                                      (name_.size() > 2 || EqualsIgnoringCase(part.Name(), catalog::kCatalogName));
              return QuoteName(is_catalog ? part.Name() : part.Name() + std::string(kVersionMark) + ToSql(version));
            }));
  }

  /// `TABLE(f(a)) AT version` becomes `f(a, version := '...')`.
  bool TranslateFunction() {
    Cursor ahead = cursor_;
    const std::size_t start = ahead.Take().offset;
    if (!ahead.Accept("(") || !ahead.token().IsName()) return false;
    const std::size_t call = ahead.Take().offset;
    while (ahead.Accept(".")) ahead.Take();
    if (!ahead.SeesAny("(")) return false;
    ahead.SkipItem();
    const std::size_t closing = ahead.taken_end() - 1;
    if (!ahead.Accept(")")) return false;
    const std::optional<Version> version = AcceptVersionClause(ahead);
    Replace(start, ahead.taken_end(),
            std::format(" {}{})", text_.substr(call, closing - call),
                        version ? ", version := " + Quote(ToSql(*version), '\'') : ""));
    cursor_ = ahead;
    last_ = {};
    name_.clear();
    return true;
  }

  std::string_view text_;
  Cursor cursor_;
  Token verb_;
  bool is_view_ = Cursor(text_).SeesAny("CREATE VIEW", "CREATE OR REPLACE VIEW");
  std::array<Token, 2> last_;  ///< The latest first.
  std::vector<Token> name_;    ///< The parts of the name that they end, if they do.
  std::array<Token, 2> before_name_;
  std::size_t copied_ = 0;
  Translation result_;
};

}  // namespace

Translation Translate(std::string_view text) { return Translator(text).Run(); }

VersionedName SplitName(const std::string& name) {
  const std::size_t mark = name.find(kVersionMark);
  if (mark == std::string::npos) return {name};
  return {name.substr(0, mark), ParseVersion(std::string_view(name).substr(mark + kVersionMark.size()))};
}

}  // namespace mirrorlake::sql

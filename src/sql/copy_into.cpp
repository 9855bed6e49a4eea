#include "sql/copy_into.h"

#include <array>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "sql/layout_clauses.h"
#include "sql/names.h"
#include "sql/versions.h"

namespace mirrorlake::sql {
namespace {

/// As SQL, by name.
using Arguments = std::map<std::string, std::string>;

std::string ListOf(const std::vector<std::string>& texts) { return std::format("[{}]", Join(texts, ", ", Literal)); }

std::string ParseTexts(Cursor& cursor) {
  std::vector<std::string> texts;
  cursor.List([&] { texts.push_back(cursor.ExpectString("a text in single quotes")); });
  return ListOf(texts);
}

std::string ParseTruth(Cursor& cursor) {
  const Token token = cursor.token();
  const std::string word = Lowercase(token.kind == Token::Kind::kString ? token.Name() : std::string(token.text));
  if (word != "true" && word != "false") cursor.FailExpecting("'true' or 'false'");
  cursor.Take();
  return word;
}

/// From Dremio's letters, such as DD.MM.YYYY, to those of strptime.
std::string ParseFormat(Cursor& cursor) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 15> kFields = {{{"yyyy", "%Y"},
                                                                                             {"yy", "%y"},
                                                                                             {"month", "%B"},
                                                                                             {"mon", "%b"},
                                                                                             {"mm", "%m"},
                                                                                             {"dd", "%d"},
                                                                                             {"hh24", "%H"},
                                                                                             {"hh12", "%I"},
                                                                                             {"hh", "%I"},
                                                                                             {"mi", "%M"},
                                                                                             {"ss", "%S"},
                                                                                             {"fff", "%f"},
                                                                                             {"ampm", "%p"},
                                                                                             {"\"", ""},
                                                                                             {"%", "%%"}}};
  const std::string written = cursor.ExpectString("a format, such as 'DD.MM.YYYY'");
  std::string format;
  for (std::string_view rest = written; !rest.empty();) {
    const auto* const field =
        std::ranges::find_if(kFields, [&](const auto& each) { return Lowercase(rest).starts_with(each.first); });
    format += field != kFields.end() ? field->second : rest.substr(0, 1);
    rest.remove_prefix(field != kFields.end() ? field->first.size() : 1);
  }
  return Literal(format);
}

void ParseOption(Cursor& cursor, Arguments& options) {
  static const std::map<std::string, std::string> kTexts = {{"field_delimiter", "delim"},
                                                            {"record_delimiter", "new_line"},
                                                            {"quote_char", "quote"},
                                                            {"escape_char", "escape"},
                                                            {"decimal_separator", "decimal_separator"}};
  const std::string name = Lowercase(cursor.ExpectName("an option"));
  if (kTexts.contains(name)) {
    options[kTexts.at(name)] = Literal(cursor.ExpectString("a text in single quotes"));
  } else if (name == "date_format" || name == "timestamp_format") {
    options[name == "date_format" ? "dateformat" : "timestampformat"] = ParseFormat(cursor);
  } else if (name == "extract_header" || name == "trim_space") {
    options[name == "trim_space" ? name : "header"] = ParseTruth(cursor);
  } else if (name == "skip_lines") {
    options["skip"] = std::to_string(cursor.ExpectCount());
  } else if (name == "null_if") {
    options[name] = ParseTexts(cursor);
  } else if (name == "empty_as_null") {
    options[name] = ParseTruth(cursor);
  } else if (name != "on_error" || Lowercase(cursor.ExpectString("'abort'")) != "abort") {
    Fail(ErrorKind::kUnsupported, "COPY INTO does not support {}",
         name == "on_error" ? "ON_ERROR but for 'abort': it loads all rows or none" : "the option " + name);
  }
}

/// DuckDB has one option for Dremio's two, and wants some text in it.
void JoinNullOptions(Arguments& options) {
  const auto texts = options.extract("null_if");
  const auto empty = options.extract("empty_as_null");
  const bool keeps_empty = empty && empty.mapped() == "false";
  if (texts) options["nullstr"] = keeps_empty ? texts.mapped() : std::format("list_append({}, '')", texts.mapped());
  if (!texts && keeps_empty) options["nullstr"] = "chr(1)";
}

std::string ParseLocation(Cursor& cursor) {
  if (!cursor.token().text.starts_with("'@")) cursor.FailExpecting("a place in a source, such as '@source/folder'");
  return Literal(cursor.ExpectString("a place in a source").substr(1));
}

void ParseChoices(Cursor& cursor, Arguments& arguments) {
  if (cursor.Accept("FILES")) arguments["files"] = ParseTexts(cursor);
  if (cursor.Accept("REGEX")) arguments["regex"] = Literal(cursor.ExpectString("a regular expression"));
  if (cursor.Accept("FILE_FORMAT")) arguments["format"] = Literal(cursor.ExpectString("'csv', 'json' or 'parquet'"));
  if (!cursor.SeesAny("(")) return;
  Arguments options;
  cursor.List([&] { ParseOption(cursor, options); });
  JoinNullOptions(options);
  if (options.empty()) return;
  arguments["options"] = std::format(
      "{{{}}}", Join(options, ", ", [](const auto& each) { return Literal(each.first) + ": " + each.second; }));
}

}  // namespace

std::optional<std::string> TranslateCopyInto(std::string_view text) {
  Cursor cursor(text);
  if (!cursor.Accept("COPY INTO")) return std::nullopt;
  const std::string table = Join(ParseDatasetName(cursor), ".", QuoteName);
  const std::optional<catalog::Version> version = AcceptVersionClause(cursor);
  const std::vector<std::string> columns = cursor.SeesAny("(") ? ParseColumns(cursor) : std::vector<std::string>();
  cursor.Expect("FROM");
  Arguments arguments;
  std::string query = "BY NAME FROM";
  const bool is_transformed = cursor.Accept("(");
  if (is_transformed) {
    const std::size_t start = cursor.token().offset;
    while (!cursor.AtEnd() && !cursor.SeesAny("FROM")) cursor.SkipItem();
    cursor.Expect("FROM");
    query = (columns.empty() ? "" : std::format("({}) ", Join(columns, ", ", QuoteName)))
                .append(text.substr(start, cursor.taken_end() - start));
  } else {
    arguments["target"] = Literal(table);
    if (version) arguments["version"] = Literal(ToSql(*version));
    if (!columns.empty()) arguments["columns"] = ListOf(columns);
  }
  std::string call = ParseLocation(cursor);
  if (is_transformed) cursor.Expect(")");
  ParseChoices(cursor, arguments);
  cursor.ExpectEnd("FILES, REGEX, FILE_FORMAT, options in parentheses");
  for (const auto& [name, value] : arguments) call += std::format(", {} := {}", QuoteName(name), value);
  return std::format("INSERT INTO {}{} {} source_files({})", table, version ? " AT " + ToSql(*version) : "", query,
                     call);
}

}  // namespace mirrorlake::sql

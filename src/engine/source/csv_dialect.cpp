#include "engine/source/csv_dialect.h"

#include "base/text.h"
#include "engine/source/ragged_check.h"

namespace mirrorlake::engine {
namespace {

constexpr int64_t kMostTitleRows = 12;
constexpr std::size_t kLongestLine = 16'384;

struct Sniffed {
  ReaderOptions options;
  std::vector<string> names;
  std::vector<bool> is_unnamed;  ///< For each column, whether its name is one that DuckDB made up.
  bool is_all_text = true;

  int64_t Skip() const { return options.at("skip").GetValue<int64_t>(); }
  string Text(const char* option) const { return options.at(option).ToString(); }
  bool HasHeader() const { return options.at("header").GetValue<bool>(); }
  int64_t Blanks() const { return std::ranges::count(is_unnamed, true); }
};

/// DuckDB calls them column0 and so on, but so may a header.
std::vector<bool> UnnamedColumns(Prober& prober, const string& path, const Sniffed& sniffed) {
  std::vector<bool> is_unnamed;
  is_unnamed.reserve(sniffed.names.size());
  for (const string& name : sniffed.names)
    is_unnamed.push_back(name.starts_with("column") && name.find_first_not_of("0123456789", 6) == string::npos);
  if (!sniffed.HasHeader() || !std::ranges::contains(is_unnamed, true)) return is_unnamed;
  ReaderOptions options = sniffed.options;
  options["header"] = Value::BOOLEAN(false);
  const auto as_text = [](const string& name) { return Literal(name) + ": 'VARCHAR'"; };
  const auto header = prober.Query(
      std::format("FROM read_csv({}, auto_detect := false, ignore_errors := true, columns := {{{}}}{}{}) LIMIT 1",
                  Literal(GlobFor(path)), Join(sniffed.names, ", ", as_text), ToSql(options), kRaggedOptions));
  for (idx_t i = 0; i < is_unnamed.size() && header->RowCount() > 0; ++i)
    is_unnamed[i] = is_unnamed[i] && !header->GetValue(i, 0).ToString().contains(sniffed.names[i]);
  return is_unnamed;
}

Sniffed Sniff(Prober& prober, const string& path, ReaderOptions options, bool is_ragged) {
  options.try_emplace("comment", "");
  options.try_emplace("quote", "\"");
  const auto result =
      prober.Query(std::format("SELECT Delimiter, Escape, SkipRows::BIGINT, HasHeader, Columns FROM sniff_csv({}{}{})",
                               Literal(GlobFor(path)), ToSql(options), is_ragged ? kRaggedOptions : ""));
  if (!options.contains("sep")) options.try_emplace("delim", result->GetValue(0, 0));
  // The sample may have had no quotes, where later rows or other files do.
  options.try_emplace("escape",
                      result->GetValue(1, 0) == Value("(empty)") ? options.at("quote") : result->GetValue(1, 0));
  options["skip"] = result->GetValue(2, 0);
  options["header"] = result->GetValue(3, 0);
  Sniffed sniffed{std::move(options)};
  const Value columns = result->GetValue(4, 0);
  for (const Value& column : ListValue::GetChildren(columns)) {
    sniffed.names.push_back(StructValue::GetChildren(column)[0].ToString());
    sniffed.is_all_text &= StructValue::GetChildren(column)[1] == Value("VARCHAR");
  }
  sniffed.is_unnamed = UnnamedColumns(prober, path, sniffed);
  return sniffed;
}

string DelimiterOf(const ReaderOptions& options) {
  return StringUtil::Replace(options.at(options.contains("sep") ? "sep" : "delim").ToString(), "\\t", "\t");
}

std::size_t Count(const string& line, const string& part) {
  return StringUtil::Split(" " + line + " ", part).size() - 1;
}

/// Whether it has made the rows agree by taking each for one field, or by passing over some that are data.
bool IsForced(const Sniffed& sniffed, const ReaderOptions& given, const string& first_line) {
  if (sniffed.names.size() == 1) {
    return !given.contains("delim") && !given.contains("sep") && !first_line.starts_with('"') &&
           (first_line.find_first_of(",;\t") != string::npos || sniffed.Skip() > 0);
  }
  if (given.contains("skip") || sniffed.Skip() == 0 || first_line.starts_with("sep=")) return false;
  return !sniffed.HasHeader() || 2 * Count(first_line, DelimiterOf(sniffed.options)) >= sniffed.names.size();
}

/// A title that was saved from a sheet has blank cells, and the header below it makes each column text.
Sniffed PastTitles(Prober& prober, const string& path, const Sniffed& sniffed, bool is_ragged) {
  if (!sniffed.is_all_text || !sniffed.is_unnamed.back() || 2 * sniffed.Blanks() < std::ssize(sniffed.names))
    return sniffed;
  std::optional<Sniffed> found;
  ReaderOptions options = sniffed.options;
  options.erase("header");
  for (int64_t rows = 1; rows <= kMostTitleRows && !found; ++rows) {
    options["skip"] = Value::BIGINT(sniffed.Skip() + rows);
    try {
      const Sniffed later = Sniff(prober, path, options, is_ragged);
      const bool is_fuller =
          later.HasHeader() && later.Blanks() < sniffed.Blanks() && later.names.size() == sniffed.names.size();
      if (is_fuller && (!later.is_all_text || 2 * later.Blanks() < std::ssize(later.names))) found = later;
    } catch (const InvalidInputException&) {
      break;
    }
  }
  if (found && found->is_all_text && 2 * sniffed.Blanks() == std::ssize(sniffed.names)) {
    throw InvalidInputException(
        "%s is ambiguous: it starts with a title, or with a header that has blanks. Pass skip = %d or skip = %d", path,
        found->Skip(), sniffed.Skip());
  }
  return found.value_or(sniffed);
}

/// As a row without a header does where the comma is the decimal mark.
bool HasCommasOnlyInNumbers(const string& line) {
  for (std::size_t at = 0; (at = line.find(',', at)) != string::npos; ++at) {
    if (at == 0 || !StringUtil::CharacterIsDigit(line[at - 1]) || !StringUtil::CharacterIsDigit(line[at + 1]))
      return false;
  }
  return true;
}

}  // namespace

unique_ptr<FileHandle> OpenText(ClientContext& context, const string& path) {
  return duckdb::FileSystem::GetFileSystem(context).OpenFile(
      path, FileFlags::FILE_FLAGS_READ | FileCompressionType::AUTO_DETECT);
}

string HeadOf(ClientContext& context, const string& path, std::size_t bytes) {
  string head(bytes, '\0');
  head.resize(static_cast<std::size_t>(OpenText(context, path)->Read(head.data(), head.size())));
  return head;
}

string FirstLineOf(ClientContext& context, const string& path) {
  const string head = HeadOf(context, path, kLongestLine);
  const std::size_t end = head.find_first_of("\r\n");
  return end != string::npos ? head.substr(0, end) : "";
}

string LastRowOf(ClientContext& context, const string& path, const CsvDialect& dialect) {
  const unique_ptr<FileHandle> file = OpenText(context, path);
  if (file->CanSeek()) file->Seek(file->GetFileSize() - std::min<idx_t>(file->GetFileSize(), kLongestLine));
  string tail;
  string chunk(kLongestLine, '\0');
  while (const int64_t count = file->Read(chunk.data(), chunk.size())) {
    if (context.interrupted) throw InterruptException();
    tail.erase(0, tail.size() - std::min(tail.size(), kLongestLine)).append(chunk, 0, static_cast<idx_t>(count));
  }
  const std::size_t last_value = tail.find_last_not_of(dialect.Blanks() + "\n");
  const std::size_t start = last_value == string::npos ? last_value : tail.find_last_of("\r\n", last_value);
  if (start == string::npos) return "";
  const string line = tail.substr(start + 1, tail.find_first_of("\r\n", last_value) - start - 1);
  const bool ends_a_field = !dialect.quote.empty() && std::ranges::count(line, dialect.quote[0]) % 2 == 1;
  return ends_a_field ? "" : line.substr(line.find_first_not_of(dialect.Blanks()));
}

CsvDialect SniffCsv(Prober& prober, const FileSet& set, const string& path, const string& first_line,
                    bool& starts_with_header) {
  if (first_line.starts_with("```") && !set.options.contains("skip"))
    throw InvalidInputException("%s starts with a Markdown fence, ```. Remove that line and the one that closes it",
                                path);
  ReaderOptions given = set.OptionsAmong({"delim", "sep", "quote", "escape", "header", "skip", "comment", "new_line",
                                          "nullstr", "encoding", "compression", "max_line_size"});
  if (!given.contains("sep") && first_line.find(';') != string::npos && first_line.find(',') != string::npos &&
      HasCommasOnlyInNumbers(first_line))
    given.try_emplace("delim", ";");
  std::optional<Sniffed> sniffed;
  try {
    sniffed = Sniff(prober, path, given, /*is_ragged=*/false);
  } catch (const InvalidInputException&) {
    if (!CanCheckFields(set)) throw;
  }
  const bool is_ragged = !sniffed || (IsForced(*sniffed, given, first_line) && CanCheckFields(set));
  if (is_ragged) sniffed = Sniff(prober, path, given, is_ragged);
  if (const std::size_t at = first_line.find_first_of(",;\t");
      is_ragged && sniffed->names.size() == 1 && at != string::npos && IsForced(*sniffed, given, first_line)) {
    // A quote that is never closed makes it give up the delimiter.
    CheckFields(prober.context(), path, {.delimiter = {first_line[at]}, .quote = sniffed->Text("quote")});
  }
  if (!given.contains("skip") && (sniffed->HasHeader() || (is_ragged && !given.contains("header"))))
    sniffed = PastTitles(prober, path, *sniffed, is_ragged);
  std::vector<string>& names = sniffed->names;
  while (is_ragged && sniffed->HasHeader() && names.size() > 1 && sniffed->is_unnamed[names.size() - 1])
    names.pop_back();
  starts_with_header = sniffed->HasHeader() && sniffed->Skip() == 0 && !first_line.empty() && !is_ragged;
  const string delimiter = DelimiterOf(sniffed->options);
  sniffed->options.erase("nullstr");  // See `CellOf`.
  return {.options = ToSql(sniffed->options),
          .names = names,
          .delimiter = delimiter,
          .quote = sniffed->Text("quote"),
          .escape = sniffed->Text("escape"),
          .skip = sniffed->Skip(),
          .has_header = sniffed->HasHeader(),
          .ends_unnamed = sniffed->HasHeader() && sniffed->is_unnamed[names.size() - 1],
          .is_ragged = is_ragged,
          .has_spaced_fields =
              starts_with_header && names.size() > 1 && Count(first_line, delimiter + " ") + 1 == names.size()};
}

string CellOf(const FileSet& set, const string& column) {
  if (!set.options.contains("nullstr")) return QuoteName(column);
  const Value& given = set.options.at("nullstr");
  const vector<Value> marks = given.type().IsNested() ? ListValue::GetChildren(given) : vector<Value>{given};
  return std::format("CASE WHEN NOT list_contains([{1}], coalesce({0}, '')) THEN coalesce({0}, '') END",
                     QuoteName(column), Join(marks, ", ", [](const Value& mark) { return Literal(mark.ToString()); }));
}

}  // namespace mirrorlake::engine

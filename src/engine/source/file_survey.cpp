#include "engine/source/file_survey.h"

#include <nlohmann/json.hpp>

#include <ranges>
#include <unordered_set>

#include "base/text.h"
#include "engine/expression/value_settings.h"
#include "engine/source/blank_rows.h"
#include "engine/source/ragged_check.h"
#include "engine/source/remote_files.h"

namespace mirrorlake::engine {
namespace {

/// Up to here all rows of new files are looked at. Beyond it, the first rows of a few more.
constexpr int64_t kBytesReadWhole = int64_t{32} << 20;
constexpr int64_t kBytesSearchedForBlanks = int64_t{4} << 30;
constexpr std::size_t kFilesSampled = 8;
constexpr int kRowsSampled = 20'480;

const std::set<string> kJsonOptions = {"compression", "format", "maximum_object_size"};

bool ReadsWhole(const FileSet& set, int64_t bytes) {
  return bytes <= kBytesReadWhole || set.Option("sample_size") == "-1";
}

bool IsTotal(std::string_view cell) {
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return std::ranges::any_of(std::array{"total", "totals", "grand total"},
                             [&](const char* word) { return EqualsIgnoringCase(cell, word); });
}

[[noreturn]] void RefuseTotals(const string& file) {
  throw InvalidInputException(
      "%s ends with a row of totals, which would be counted as data. Remove it, or pass auto_detect = true to keep it",
      file);
}

/// For a file whose last row is not among those surveyed.
void CheckLastRow(ClientContext& context, const string& path, const CsvDialect& dialect) {
  const string row = LastRowOf(context, path, dialect);
  if (IsTotal(Trimmed(std::string_view(row).substr(0, row.find_first_of(dialect.delimiter + dialect.quote)))))
    RefuseTotals(path);
}

/// Looks at a group's rows as text. The last column of each chunk is the file's name.
class RowSurveyor {
 public:
  RowSurveyor(const FileSet& set, FileGroup& group)
      : spellings_(SpellingsFor(set)), group_(group), is_csv_(set.IsCsv()) {}

  void Add(DataChunk& chunk) {
    chunk.Flatten();
    for (idx_t row = 0; row < chunk.size(); ++row) {
      const auto cell = [&](idx_t column) -> std::string_view {
        const string_t& value = FlatVector::GetData<string_t>(chunk.data[column])[row];
        return FlatVector::IsNull(chunk.data[column], row) ? "" : std::string_view(value.GetData(), value.GetSize());
      };
      if (const std::string_view file = cell(group_.columns.size()); file != file_) EndFile(file);
      std::string_view first;
      for (idx_t i = 0; i < group_.columns.size(); ++i) {
        Add(cell(i), group_.columns[i]);
        if (first.empty()) first = Trimmed(cell(i));
      }
      group_.has_blank_rows |= first.empty();
      if (!first.empty()) ends_with_total_ = is_csv_ && group_.columns.size() > 1 && IsTotal(first);
    }
  }

  void EndFile(std::string_view next = {}) {
    if (ends_with_total_) RefuseTotals(file_);
    file_ = next;
  }

 private:
  void Add(std::string_view cell, SurveyedColumn& column) {
    const std::string_view text = Trimmed(cell);
    column.is_padded |= text.size() != cell.size();
    if (text.empty()) return;
    if (column.example.empty()) column.example = FirstCodePoints(text, 40);
    for (uint64_t left = column.fits; left != 0; left &= left - 1) {
      const auto bit = static_cast<std::size_t>(std::countr_zero(left));
      if (bit >= spellings_.size() || !spellings_[bit].Read(text, buffer_)) column.fits &= ~(uint64_t{1} << bit);
    }
  }

  std::vector<Spelling> spellings_;
  FileGroup& group_;
  bool is_csv_;
  string buffer_;
  string file_;
  bool ends_with_total_ = false;
};

/// DuckDB may have found a date in there by a format of its own. Then the cast fails, or takes a day for the year.
string TrialOfNested(const SurveyedColumn& column) {
  if (!column.type.contains(" DATE") && !column.type.contains("TIMESTAMP") && !column.type.starts_with("DATE"))
    return "NULL::VARCHAR";
  return std::format(R"(if(regexp_matches({0}::VARCHAR, '\b00\d\d-\d\d-'), error('Not ISO'), {0}::VARCHAR))",
                     QuoteName(column.name));
}

void SurveyRows(Prober& prober, const FileSet& set, const Listing& files, int64_t& bytes_read, FileGroup& group) {
  Listing whole;
  Listing rest;
  for (const ListedFile& file : files) (ReadsWhole(set, bytes_read += file.bytes) ? whole : rest).push_back(file);
  for (const ListedFile& file : files) {
    if (group.dialect.is_ragged) CheckFields(prober.context(), file.path, group.dialect);
  }
  std::vector<string> types;
  std::vector<string> cells;
  for (const SurveyedColumn& column : group.columns) {
    types.push_back(column.IsText() ? "VARCHAR" : column.type);
    cells.push_back(column.IsText() ? CellOf(set, column.name) + "::VARCHAR" : TrialOfNested(column));
  }
  const auto look = [&](const Listing& some, const string& limit) {
    RowSurveyor surveyor(set, group);
    const string from = group.From(set, some, types, ", filename := 'its file', hive_partitioning := false");
    prober.Stream(std::format(R"(SELECT {}, "its file" FROM {}{})", Join(cells, ", "), from, limit),
                  [&](DataChunk& chunk) { surveyor.Add(chunk); });
    if (limit.empty()) surveyor.EndFile();
  };
  if (!whole.empty()) look(whole, "");
  for (std::size_t i = 0; i < rest.size(); ++i) {
    const bool is_in_sample = i % (1 + (rest.size() / kFilesSampled)) == 0;
    if (is_in_sample) look({rest[i]}, std::format(" LIMIT {}", kRowsSampled));
    if (set.IsCsv() && group.columns.size() > 1 && (is_in_sample || !IsRemote(rest[i].path)))
      CheckLastRow(prober.context(), rest[i].path, group.dialect);
  }
  group.is_sampled |= !rest.empty();
  group.has_blank_rows =
      group.has_blank_rows || (set.IsCsv() && std::ranges::any_of(rest, [&](const ListedFile& file) {
                                 return bytes_read > kBytesSearchedForBlanks ||
                                        MayHaveBlankRows(prober.context(), set, file.path, group.dialect);
                               }));
  for (const ListedFile& file : files) group.files.push_back(file.stamp);
}

bool IsBlank(ClientContext& context, const ListedFile& file) {
  constexpr int64_t kLargestBlank = 128;
  constexpr std::size_t kLookedAt = 4096;
  if (file.bytes == 0 || file.bytes > kLargestBlank) return file.bytes == 0;
  const string text = HeadOf(context, file.path, kLookedAt);
  const std::size_t start = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  return text.size() < kLookedAt && Trimmed(std::string_view(text).substr(start)).empty();
}

/// Each once, and none that is blank.
Listing Unknown(ClientContext& context, const Listing& listing, std::unordered_set<uint64_t> known) {
  Listing unknown;
  std::ranges::copy_if(listing, std::back_inserter(unknown), [&](const ListedFile& file) {
    return known.insert(file.stamp).second && !IsBlank(context, file);
  });
  return unknown;
}

FileGroup GroupOf(CsvDialect dialect) {
  FileGroup group{std::move(dialect)};
  for (const string& name : group.dialect.names) group.columns.push_back({name});
  return group;
}

/// Nothing unless they hold objects whose keys can be the names of columns.
std::optional<FileGroup> DetectJson(Prober& prober, const FileSet& set, const Listing& files) {
  int64_t bytes = 0;
  for (const ListedFile& file : files) bytes += file.bytes;
  ReaderOptions options = set.OptionsAmong(kJsonOptions);
  // Behind a byte order mark, DuckDB would take an array of records for one value.
  if (std::ranges::any_of(files, [&](const ListedFile& file) {
        return HeadOf(prober.context(), file.path, 4) == string(kByteOrderMark) + "[";
      }))
    options.try_emplace("format", "array");
  FileGroup group{.dialect = {.options = ToSql(options)}};
  case_insensitive_set_t names;
  for (const auto& [name, type] : prober.ColumnsOf(std::format(
           "FROM read_json({}{}, hive_partitioning := false, maximum_sample_files := -1, sample_size := {})",
           ToSql(files), group.dialect.options, ReadsWhole(set, bytes) ? -1 : kRowsSampled))) {
    const bool is_renamed = names.contains(name.substr(0, name.rfind('_'))) && name.ends_with("_1");
    if (name == "json" || name == "C0" || is_renamed) return std::nullopt;
    names.insert(name);
    group.dialect.names.push_back(name);
    group.columns.push_back({name, type.ToString()});
  }
  return group;
}

}  // namespace

// NOLINTBEGIN(misc-use-anonymous-namespace): argument-dependent look-up must find these.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CsvDialect, options, names, delimiter, quote, escape, skip, has_header, ends_unnamed,
                                   is_ragged, has_spaced_fields)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SurveyedColumn, name, type, fits, example, is_padded)
// NOLINTEND(misc-use-anonymous-namespace)

void to_json(nlohmann::json& json, const FileGroup& group) {
  json = std::tie(group.dialect, group.columns, group.files, group.is_sampled, group.has_blank_rows);
}

void from_json(const nlohmann::json& json, FileGroup& group) {
  group = {json.at(0), json.at(1), json.at(2), json.at(3), json.at(4)};
}

std::vector<Spelling> SpellingsFor(const FileSet& set) {
  return SpellingsFor(set.Option("dateformat"), set.Option("timestampformat"), set.Option("decimal_separator"));
}

string FileGroup::BlankRow(const case_insensitive_set_t& ignored) const {
  return Join(columns, " AND ", [&](const SurveyedColumn& column) -> string {
    if (ignored.contains(column.name)) return "true";
    const string name = QuoteName(column.name);
    const bool may_have_spaces = dialect.is_ragged || column.is_padded || is_sampled;
    return may_have_spaces ? std::format("coalesce(trim({}), '') = ''", name) : name + " IS NULL";
  });
}

string FileGroup::From(const FileSet& set, const Listing& listed, const std::vector<string>& types,
                       const string& more_options) const {
  std::vector<string> typed;
  typed.reserve(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) typed.push_back(Literal(columns[i].name) + ": " + Literal(types[i]));
  return std::format("{}({}, auto_detect := false, columns := {{{}}}{}{}{})", set.reader, ToSql(listed),
                     Join(typed, ", "), dialect.options, dialect.is_ragged ? kRaggedOptions : "", more_options);
}

bool FileSurvey::Suits(const FileSet& set) {
  static const std::set<string> kCommon = {
      "filename",      "hive_partitioning", "hive_types",      "hive_types_autocast",
      "union_by_name", "dateformat",        "timestampformat", "sample_size"};
  static const std::set<string> kCsvOptions = {"delim",
                                               "sep",
                                               "quote",
                                               "escape",
                                               "header",
                                               "skip",
                                               "comment",
                                               "new_line",
                                               "nullstr",
                                               "encoding",
                                               "compression",
                                               "max_line_size",
                                               "decimal_separator",
                                               "trim_space"};
  const auto is_understood = [&](const auto& option) {
    const auto& [name, value] = option;
    if (name == "types") return set.IsCsv() && value.type().id() == LogicalTypeId::STRUCT;
    if (name == "timestampformat" && Lowercase(value.ToString()).find("%z") != string::npos) return false;
    return !value.IsNull() && (kCommon.contains(name) || (set.IsCsv() ? kCsvOptions : kJsonOptions).contains(name));
  };
  return set.reader != "read_parquet" && std::ranges::all_of(set.options, is_understood);
}

string FileSurvey::SettingsThatMatter(ClientContext& context, const FileSet& set) {
  if (Suits(set) && !set.options.contains("types")) return "";
  return Join(ValueSettingsOf(context) | std::views::values, " ");
}

std::size_t FileSurvey::GroupLike(FileGroup group) {
  const auto same = std::ranges::find_if(groups, [&](const FileGroup& each) {
    return each.dialect == group.dialect &&
           std::ranges::equal(each.columns, group.columns, {}, &SurveyedColumn::type, &SurveyedColumn::type);
  });
  const auto position = static_cast<std::size_t>(same - groups.begin());
  if (same == groups.end()) groups.push_back(std::move(group));
  return position;
}

std::map<std::size_t, Listing> FileSurvey::SortCsv(Prober& prober, const FileSet& set, const Listing& files) {
  std::map<std::size_t, Listing> sorted;
  std::map<string, std::size_t> by_header;
  for (const ListedFile& file : files) {
    if (prober.context().interrupted) throw InterruptException();
    const string line = FirstLineOf(prober.context(), file.path);
    const auto known = by_header.find(line);
    if (known != by_header.end()) {
      sorted[known->second].push_back(file);
      continue;
    }
    bool starts_with_header = false;
    const std::size_t position = GroupLike(GroupOf(SniffCsv(prober, set, file.path, line, starts_with_header)));
    const CsvDialect& dialect = groups[position].dialect;
    if (starts_with_header && dialect.escape == dialect.quote) by_header[line] = position;
    sorted[position].push_back(file);
  }
  return sorted;
}

/// All are one group. New files that do not fit it have all detected anew, so that their order of arrival cannot
/// matter.
std::map<std::size_t, Listing> FileSurvey::SortJson(Prober& prober, const FileSet& set, const Listing& files,
                                                    const Listing& all) {
  std::optional<FileGroup> group = DetectJson(prober, set, files);
  if (groups.empty() && group) return {{GroupLike(*std::move(group)), files}};
  if (groups.empty()) return {};
  const auto is_known = [&](const SurveyedColumn& column) {
    return std::ranges::any_of(groups[0].columns, [&](const SurveyedColumn& known) {
      return known.name == column.name && known.type == column.type;
    });
  };
  if (group && group->dialect.options == groups[0].dialect.options && files[0].path != all[0].path &&
      std::ranges::all_of(group->columns, is_known))
    return {{0, files}};
  groups.clear();
  return SortJson(prober, set, Unknown(prober.context(), all, {}), all);
}

bool FileSurvey::Update(Prober& prober, const FileSet& set, const Listing& listing) {
  std::unordered_set<uint64_t> listed;
  for (const ListedFile& file : listing) listed.insert(file.stamp);
  std::unordered_set<uint64_t> known;
  for (const FileGroup& group : groups) known.insert(group.files.begin(), group.files.end());
  // What a file that is gone has ruled out cannot be told from what the others have.
  if (!std::ranges::all_of(known, [&](uint64_t stamp) { return listed.contains(stamp); })) {
    groups.clear();
    known.clear();
  }
  const Listing added = Unknown(prober.context(), listing, std::move(known));
  if (added.empty()) return true;
  const std::map<std::size_t, Listing> sorted =
      set.IsCsv() ? SortCsv(prober, set, added) : SortJson(prober, set, added, listing);
  int64_t bytes_read = 0;
  for (const auto& [position, files] : sorted) {
    try {
      FileGroup group = groups[position];
      SurveyRows(prober, set, files, bytes_read, group);
      groups[position] = std::move(group);
    } catch (const Exception& failure) {
      const ExceptionType type = ErrorData(failure).Type();
      if (type != ExceptionType::INVALID_INPUT && type != ExceptionType::CONVERSION) throw;
      if (!set.IsCsv()) return false;
      if (groups[position].dialect.is_ragged || !CanCheckFields(set)) throw;
      CsvDialect ragged = groups[position].dialect;
      ragged.is_ragged = true;
      SurveyRows(prober, set, files, bytes_read, groups[GroupLike(GroupOf(ragged))]);
    }
  }
  std::erase_if(groups, [](const FileGroup& group) { return group.files.empty(); });
  return !sorted.empty();
}

}  // namespace mirrorlake::engine

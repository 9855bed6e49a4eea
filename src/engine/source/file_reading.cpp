#include "engine/source/file_reading.h"

#include <unordered_map>

#include "base/text.h"

namespace mirrorlake::engine {
namespace {

using Convention = Spelling::Convention;
using Candidates = std::vector<const Spelling*>;

/// For each convention, the first spelling that fits, or just the first of all if that is beyond doubt.
Candidates CandidatesFor(const SurveyedColumn& column, const FileSet& set, const CsvDialect& dialect,
                         const std::vector<Spelling>& spellings) {
  Candidates found;
  // Among commas, 1,2 in quotes is as likely a list.
  const bool takes_comma = dialect.delimiter != "," || set.options.contains("decimal_separator");
  for (std::size_t i = 0; i < spellings.size() && !column.example.empty(); ++i) {
    const Spelling& each = spellings[i];
    const bool is_time = each.type().IsTemporal() && each.type().id() != LogicalTypeId::TIME;
    const bool is_allowed = set.IsCsv() ? takes_comma || each.convention() != Convention::kComma : is_time;
    if (!is_allowed || ((column.fits >> i) & 1U) == 0) continue;
    if (std::ranges::count(found, each.convention(), &Spelling::convention) == 0) found.push_back(&each);
    const bool is_sure = each.convention() == Convention::kNone || (each.is_plain() && dialect.delimiter == ",") ||
                         (is_time && set.options.contains("dateformat")) ||
                         each.name() == TimestampsLike(set.Option("timestampformat"));
    if (is_sure && found.size() == 1) break;
  }
  // Two conventions that both find whole numbers find the same.
  if (std::ranges::all_of(found, [](const Spelling* each) { return each->type().IsIntegral(); }) && found.size() > 1)
    found.resize(1);
  return found;
}

[[noreturn]] void RefuseAmbiguity(const SurveyedColumn& column, const Candidates& candidates, const string& file) {
  const auto option = [](const Spelling* each) {
    if (each->type().IsNumeric())
      return std::format("decimal_separator = '{}'", each->convention() == Convention::kComma ? ',' : '.');
    return std::format("dateformat = '{}'", each->name().substr(each->name().find('%')));
  };
  throw InvalidInputException(
      "Column %s of %s is ambiguous: values such as %s can be read in more than one way. Pass %s", column.name, file,
      column.example, Join(candidates, " or ", option));
}

string ReadAsSql(const string& text, const string& spelling, const string& column) {
  return std::format("read_as({}, {}, {})", text, Literal(spelling), Literal(column));
}

string JsonTypeOf(const SurveyedColumn& column, const LogicalType& in_table) {
  return in_table.IsJSONType() ? "JSON" : column.type;
}

/// How one column of a group is read.
struct Choice {
  string name;  ///< In the table. Empty if it is left out.
  const Spelling* spelling = nullptr;
  std::optional<LogicalType> type;  ///< Nothing if it has no values to tell by.
};

class Planner {
 public:
  Planner(ClientContext& context, const FileSet& set) : context_(context), set_(set), spellings_(SpellingsFor(set)) {
    for (const auto& [name, type] : set.target) given_[name] = type;
    if (!set.options.contains("types")) return;
    const Value& types = set.options.at("types");
    for (idx_t i = 0; i < StructType::GetChildCount(types.type()); ++i) {
      given_[StructType::GetChildName(types.type(), i)] =
          TransformStringToLogicalType(StructValue::GetChildren(types)[i].ToString(), context);
    }
  }

  /// All groups must be chosen for before any is read.
  std::vector<Choice> Choose(const FileGroup& group, const string& file) {
    std::vector<Candidates> candidates;
    std::set<Convention> evident;
    for (const SurveyedColumn& column : group.columns) {
      candidates.push_back(CandidatesFor(column, set_, group.dialect, spellings_));
      if (candidates.back().size() == 1 && !candidates.back()[0]->type().IsIntegral())
        evident.insert(candidates.back()[0]->convention());
    }
    std::vector<Choice> choices;
    for (std::size_t i = 0; i < group.columns.size(); ++i) {
      const SurveyedColumn& column = group.columns[i];
      Choice& choice = choices.emplace_back(NameOf(group, i));
      seen_.insert(choice.name);
      if (choice.name.empty() || (given_.contains(choice.name) && given_[choice.name].id() == LogicalTypeId::VARCHAR))
        continue;
      Candidates likely = candidates[i];
      if (likely.size() > 1)
        std::erase_if(likely, [&](const Spelling* each) { return !evident.contains(each->convention()); });
      // Only beside semicolons is 1.234 as likely a thousand, with nothing else to go by.
      if (likely.size() != 1 && !candidates[i].empty() && candidates[i][0]->is_plain() &&
          group.dialect.delimiter != ";")
        likely = {candidates[i][0]};
      if (likely.size() != 1 && !candidates[i].empty()) RefuseAmbiguity(column, candidates[i], file);
      Settle(column, likely.empty() ? nullptr : likely[0], choice);
      // The reader would round a fraction beyond the sample.
      if (group.is_sampled && column.type == "BIGINT")
        choice.spelling = &*std::ranges::find(spellings_, column.type, &Spelling::name);
    }
    return choices;
  }

  FileReading Read(const FileGroup& group, const std::vector<Choice>& choices, const TableOptions& table) {
    CheckGivenNames();
    FileReading reading{.meaning = group.dialect.options + table.sql};
    const bool drops_blanks = set_.IsCsv() && group.columns.size() > 1 && group.has_blank_rows;
    std::vector<string> types;
    std::vector<string> selected;
    for (std::size_t i = 0; i < choices.size(); ++i) {
      const SurveyedColumn& column = group.columns[i];
      const Choice& choice = choices[i];
      const LogicalType type = TypeOf(choice.name);
      const Spelling* spelling = type.id() == LogicalTypeId::VARCHAR ? nullptr : choice.spelling;
      const bool is_from_path = table.keys_in_files.contains(column.name);
      // In a row that the sample lacks, the reader would round a fraction, drop a time of day, or fail on spaces.
      const bool is_direct = spelling != nullptr && spelling->is_plain() && spelling->type() == type &&
                             !column.is_padded && !group.dialect.is_ragged && !is_from_path &&
                             !set_.options.contains("nullstr") &&
                             (!group.is_sampled || (type.id() == LogicalTypeId::DOUBLE && !drops_blanks));
      const bool is_json_value = !set_.IsCsv() && spelling == nullptr && type != LogicalType::VARCHAR;
      types.push_back(is_direct ? type.ToString() : "VARCHAR");
      if (is_json_value) types.back() = JsonTypeOf(column, type);
      if (choice.name.empty()) continue;
      const string cell = is_from_path ? QuoteName(column.name) : CellOf(set_, column.name);
      const bool is_cast = type.id() != LogicalTypeId::VARCHAR && types.back() == "VARCHAR";
      string value = ValueOf(group, column, cell, is_direct ? nullptr : spelling, /*may_be_empty=*/!is_cast);
      if (is_cast && spelling == nullptr) value = ValueByValue(value, column.name, type);
      // A folder's name need not spell a day as the files do.
      if (is_from_path && spelling != nullptr && type.IsTemporal())
        value = std::format("coalesce(try({}), {})", value, QuoteName(column.name));
      selected.push_back(std::format("CAST({} AS {}) AS {}", value, type.ToString(), QuoteName(choice.name)));
      reading.meaning += std::format(" {} {} {}", i, choice.name, spelling != nullptr ? spelling->name() : value);
    }
    if (selected.empty()) RefuseNoColumns();
    reading.select = Join(selected, ", ");
    const string filter = drops_blanks ? " WHERE NOT (" + group.BlankRow(table.keys_in_files) + ")" : "";
    FileGroup outline{group.dialect, group.columns};
    reading.from = [set = set_, outline, types, options = table.sql, filter](const Listing& files) {
      return outline.From(set, files, types, options) + filter;
    };
    return reading;
  }

 private:
  void CheckGivenNames() const {
    for (const auto& [name, type] : given_) {
      if (set_.target.empty() && !seen_.contains(name))
        throw BinderException("types names %s, which is no column of %s", name, set_.patterns[0]);
    }
  }

  [[noreturn]] void RefuseNoColumns() const {
    throw InvalidInputException("%s %s", set_.patterns[0],
                                set_.target.empty() ? "is empty" : "has none of the table's columns");
  }

  string NameOf(const FileGroup& group, std::size_t position) const {
    const SurveyedColumn& column = group.columns[position];
    if (!set_.target.empty() && !group.dialect.has_header)
      return position < set_.target.size() ? set_.target[position].first : "";
    if (!set_.target.empty()) return given_.contains(column.name) ? column.name : "";
    const bool is_trailing_delimiter = group.dialect.ends_unnamed && position + 1 == group.columns.size() &&
                                       column.example.empty() && !group.is_sampled;
    return is_trailing_delimiter ? "" : column.name;
  }

  void Settle(const SurveyedColumn& column, const Spelling* spelling, Choice& choice) {
    const bool is_mixed = column.type == "JSON" && !column.example.empty();
    const bool is_iso = column.type != "VARCHAR" && spelling != nullptr && spelling->is_plain();
    const bool is_duckdbs = !set_.IsCsv() && (!column.IsText() || is_mixed || is_iso);
    if (is_duckdbs) {
      choice.type = TransformStringToLogicalType(column.type, context_);
    } else if (!column.example.empty()) {
      choice.spelling = spelling;
      choice.type = spelling != nullptr ? spelling->type() : LogicalType::VARCHAR;
    }
    if (!choice.type) return;
    const auto [known, is_new] = found_.try_emplace(choice.name, *choice.type);
    known->second = CommonType(known->second, *choice.type);
  }

  LogicalType TypeOf(const string& name) const {
    if (given_.contains(name)) return given_.at(name);
    return found_.contains(name) ? found_.at(name) : LogicalType::VARCHAR;
  }

  string ValueOf(const FileGroup& group, const SurveyedColumn& column, const string& cell, const Spelling* spelling,
                 bool may_be_empty) const {
    if (spelling != nullptr) return ReadAsSql(cell, spelling->name(), column.name);
    const bool trims = group.dialect.has_spaced_fields || set_.Option("trim_space") == "true";
    if (trims && column.is_padded) return std::format("nullif(trim({}), '')", cell);
    return may_be_empty ? cell : std::format("nullif({}, '')", cell);
  }

  /// For a column of a given type whose values share no spelling. The options count for those that fit them, and the
  /// others are left to DuckDB's cast, unless that would take a day for the year.
  string ValueByValue(const string& text, const string& column, const LogicalType& type) const {
    const bool has_day = type.IsTemporal() && type.id() != LogicalTypeId::TIME && type.id() != LogicalTypeId::TIME_TZ;
    std::vector<string> ways;
    const auto add = [&](const string& spelling) { ways.push_back("try(" + ReadAsSql(text, spelling, column) + ")"); };
    if (type.IsNumeric() && set_.Option("decimal_separator") == ",") add(kWithDecimalComma);
    for (const char* option : {"timestampformat", "dateformat"}) {
      if (has_day && set_.options.contains(option)) add(TimestampsLike(set_.Option(option)));
    }
    const string refusal =
        std::format("error({} || {})", Literal("Column " + column + " has dates of several formats, such as "), text);
    ways.push_back(has_day ? std::format(R"(if(regexp_matches({0}, '^\s*\d{{1,3}}\D'), {1}, {0}))", text, refusal)
                           : text);
    return ways.size() == 1 ? ways[0] : std::format("coalesce({})", Join(ways, ", "));
  }

  ClientContext& context_;
  const FileSet& set_;
  std::vector<Spelling> spellings_;
  case_insensitive_map_t<LogicalType> given_;
  case_insensitive_map_t<LogicalType> found_;
  case_insensitive_set_t seen_;
};

}  // namespace

LogicalType CommonType(const LogicalType& left, const LogicalType& right) {
  if (left == right) return left;
  if (left.IsJSONType() || right.IsJSONType()) return LogicalType::JSON();
  const auto is_day = [](const LogicalType& type) {
    return type.id() == LogicalTypeId::DATE || type.id() == LogicalTypeId::TIMESTAMP;
  };
  const bool are_akin = (left.IsNumeric() && right.IsNumeric()) || (is_day(left) && is_day(right)) ||
                        (left.IsNested() && left.id() == right.id());
  return are_akin ? LogicalType::ForceMaxLogicalType(left, right) : LogicalType::VARCHAR;
}

string FileReading::Query(const vector<string>& virtual_columns) const {
  string more;
  for (const string& name : virtual_columns) more += ", " + QuoteName(name);
  return std::format("SELECT {}{} FROM {}", select, more, from(files));
}

std::vector<FileReading> ReadingsOf(ClientContext& context, const FileSet& set, const Listing& listing,
                                    const std::vector<FileGroup>& groups, const TableOptions& table) {
  Planner planner(context, set);
  struct Chosen {
    const FileGroup* group;
    Listing files;
    std::vector<Choice> choices;
  };
  std::unordered_map<uint64_t, const FileGroup*> by_file;
  for (const FileGroup& group : groups) {
    for (const uint64_t stamp : group.files) by_file[stamp] = &group;
  }
  // In the order of their first files, and not that in which they were met.
  std::vector<Chosen> chosen;
  for (const ListedFile& file : listing) {
    if (!by_file.contains(file.stamp)) continue;
    const FileGroup* group = by_file[file.stamp];
    const auto known = std::ranges::find(chosen, group, &Chosen::group);
    (known != chosen.end() ? *known : chosen.emplace_back(group, Listing(), planner.Choose(*group, file.path)))
        .files.push_back(file);
  }
  std::vector<FileReading> readings;
  for (Chosen& each : chosen)
    readings.emplace_back(planner.Read(*each.group, each.choices, table)).files = std::move(each.files);
  return readings;
}

}  // namespace mirrorlake::engine

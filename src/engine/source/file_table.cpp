#include "engine/source/file_table.h"

#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/parser/parser.hpp>
#include <nlohmann/json.hpp>

#include <unordered_set>

#include "base/scoped_value.h"
#include "base/text.h"
#include "engine/common/serial.h"
#include "engine/common/statement_state.h"
#include "engine/source/file_reading.h"
#include "engine/table/lake_table.h"

namespace mirrorlake::engine {
namespace {

constexpr int64_t kBytesPerRow = 32;
constexpr std::size_t kMarkDigits = 16;
const std::set<string> kTableOptions = {"filename", "hive_partitioning", "hive_types", "hive_types_autocast"};

/// What is kept between processes.
struct Note {
  string listing;  ///< Its digest. The survey may be of an earlier one.
  std::vector<FileGroup> groups;
  string table_options;
  vector<string> added_columns;  ///< By those.
  case_insensitive_set_t keys_in_files;
  std::vector<std::pair<string, string>> columns;  ///< With their serialized types.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Note, listing, groups, table_options, added_columns, keys_in_files,
                                                columns)

int64_t EstimatedRows(const FileReading& reading) {
  int64_t bytes = 0;
  for (const ListedFile& file : reading.files) bytes += file.bytes;
  return 1 + (bytes / kBytesPerRow);
}

class FileTable final : public SourceRows {
 public:
  FileTable(FileSet set, SourceOutline outline, std::vector<FileReading> readings, bool is_divisible)
      : set_(std::move(set)),
        outline_(std::move(outline)),
        readings_(std::move(readings)),
        is_divisible_(is_divisible) {}

  static TablePtr StandInFor(FileTable files) {
    SourceOutline outline = files.outline_;
    outline.version = Digest::Of(files.Mark()).Hex();
    for (const FileReading& reading : files.readings_) outline.estimated_rows += EstimatedRows(reading);
    return LakeTable::StandIn(outline, std::make_shared<const FileTable>(std::move(files)));
  }

  std::vector<Part> Bind(Binder& binder, const vector<string>& wanted) const override {
    vector<string> virtual_columns = wanted;
    std::erase_if(virtual_columns, [&](const string& name) { return std::ranges::count(outline_.names, name) > 0; });
    const ScopedValue as_duckdbs(CurrentStatement(binder.context).reads_files_itself, true);
    std::vector<Part> parts;
    for (const FileReading& reading : readings_) {
      if (reading.files.empty()) continue;
      Parser parser;
      parser.ParseQuery(reading.Query(virtual_columns));
      BoundStatement bound = Binder::CreateBinder(binder.context, &binder)->Bind(*parser.statements[0]);
      CheckColumns(reading, bound.names);
      // A reader that has not sniffed takes any file for a few rows, and a join would then hash the largest.
      LogicalOperator* reader = bound.plan.get();
      while (!reader->children.empty()) reader = reader->children[0].get();
      if (set_.reader != "read_parquet") reader->SetEstimatedCardinality(static_cast<idx_t>(EstimatedRows(reading)));
      parts.push_back({std::move(bound.plan), std::move(bound.names)});
    }
    return parts;
  }

  virtual_column_map_t VirtualColumns() const override {
    virtual_column_map_t columns = {{MultiFileReader::COLUMN_IDENTIFIER_FILENAME, {"filename", LogicalType::VARCHAR}}};
    if (readings_.size() == 1)
      columns[MultiFileReader::COLUMN_IDENTIFIER_FILE_INDEX] = {"file_index", LogicalType::UBIGINT};
    if (set_.reader == "read_parquet")
      columns[MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER] = {"file_row_number", LogicalType::BIGINT};
    return columns;
  }

  /// A digest for each file, which also covers how it is read.
  string Mark() const override {
    string mark;
    for (const FileReading& reading : readings_) {
      const Digest meaning = Digest::Of(reading.meaning);
      for (const ListedFile& file : reading.files) mark += MarkOf(file, meaning);
    }
    return mark;
  }

  Growth GrowthSince(const string& mark) const override {
    if (!is_divisible_) return {"its reader detects the columns from all files at once"};
    std::unordered_multiset<std::string_view> old;
    for (std::size_t at = 0; at < mark.size(); at += kMarkDigits)
      old.insert(std::string_view(mark).substr(at, kMarkDigits));
    FileTable added = *this;
    FileTable before = *this;
    for (std::size_t i = 0; i < readings_.size(); ++i) {
      added.readings_[i].files.clear();
      before.readings_[i].files.clear();
      const Digest meaning = Digest::Of(readings_[i].meaning);
      for (const ListedFile& file : readings_[i].files)
        (old.extract(MarkOf(file, meaning)) ? before : added).readings_[i].files.push_back(file);
    }
    if (!old.empty()) return {"one of its files has changed or is gone"};
    return {"", StandInFor(std::move(added)), StandInFor(std::move(before))};
  }

  void CheckUnchanged(ClientContext& context) const override {
    std::unordered_set<uint64_t> now;
    for (const ListedFile& file : ListFiles(context, set_.patterns)) now.insert(file.stamp);
    for (const FileReading& reading : readings_) {
      for (const ListedFile& file : reading.files) {
        if (!now.contains(file.stamp)) throw IOException("%s changed while it was being read; try again", file.path);
      }
    }
  }

 private:
  static string MarkOf(const ListedFile& file, const Digest& meaning) {
    return std::format("{:016x}", DigestOf(file.stamp, meaning).low);
  }

  void CheckColumns(const FileReading& reading, const vector<string>& names) const {
    if (set_.reader == "read_json" || Lowercase(set_.Option("union_by_name")) == "true") return;
    const case_insensitive_set_t own(names.begin(), names.end());
    for (const string& name : outline_.names) {
      if (own.contains(name)) continue;
      throw InvalidInputException(
          "%s lacks the column %s, which other files have. Pass union_by_name = true to read it as NULL there",
          reading.files[0].path, name);
    }
  }

  FileSet set_;
  SourceOutline outline_;
  std::vector<FileReading> readings_;
  bool is_divisible_;  ///< Some of its files can be read without the rest.
};

/// Settles the Hive partitions by all files, so that any few of them are read alike.
void SetTableOptions(ClientContext& context, const FileSet& set, const Listing& listing, Note& note) {
  MultiFileOptions options;
  for (const auto& [name, value] : set.OptionsAmong(kTableOptions))
    MultiFileReader().ParseOption(name, value, options, context);
  vector<OpenFileInfo> paths;
  for (const ListedFile& file : listing) paths.emplace_back(file.path);
  SimpleMultiFileList files(std::move(paths));
  options.AutoDetectHivePartitioning(files, context);
  note.added_columns.clear();
  note.keys_in_files.clear();
  if (options.filename) note.added_columns.push_back(options.filename_column);
  child_list_t<Value> types;
  for (const auto& [key, value] : HivePartitioning::Parse(options.hive_partitioning ? listing[0].path : "")) {
    const bool is_in_files = std::ranges::any_of(note.groups, [&](const FileGroup& group) {
      return std::ranges::any_of(group.dialect.names,
                                 [&](const string& name) { return EqualsIgnoringCase(name, key); });
    });
    types.emplace_back(key, is_in_files ? "VARCHAR" : options.GetHiveLogicalType(key).ToString());
    if (!is_in_files) note.added_columns.push_back(key);
    if (is_in_files) note.keys_in_files.insert(key);
  }
  ReaderOptions settled = set.OptionsAmong({"filename"});
  settled["hive_partitioning"] = Value::BOOLEAN(options.hive_partitioning);
  if (!types.empty()) settled["hive_types"] = Value::STRUCT(std::move(types));
  note.table_options = ToSql(settled);
}

std::vector<FileReading> NotedReadings(ClientContext& context, const FileSet& set, const Listing& listing,
                                       const Note& note) {
  if (note.groups.empty()) {
    ReaderOptions own = set.options;
    std::erase_if(own, [](const auto& option) { return kTableOptions.contains(option.first); });
    const string options = ToSql(own) + note.table_options;
    const auto from = [reader = set.reader, options, first = listing[0]](Listing files) {
      if (reader != "read_parquet" || files[0].path == first.path)
        return std::format("{}({}{})", reader, ToSql(files), options);
      // The first file gives all the others their types, so it is always named.
      files.insert(files.begin(), first);
      return std::format("{}({}{}) WHERE filename <> {}", reader, ToSql(files), options, Literal(first.path));
    };
    return {{.files = listing, .from = from, .meaning = options}};
  }
  std::vector<FileReading> readings =
      ReadingsOf(context, set, listing, note.groups, {note.table_options, note.keys_in_files});
  for (FileReading& reading : readings) {
    for (const string& name : note.added_columns) reading.select += ", " + QuoteName(name);
  }
  return readings;
}

child_list_t<LogicalType> CommonColumnsOf(Prober& prober, std::vector<FileReading> readings, bool is_surveyed) {
  child_list_t<LogicalType> columns;
  case_insensitive_map_t<std::size_t> positions;
  for (FileReading& reading : readings) {
    if (is_surveyed) reading.files.resize(1);
    for (const auto& [name, type] : prober.ColumnsOf(reading.Query())) {
      const auto [known, is_new] = positions.try_emplace(name, columns.size());
      if (is_new) columns.emplace_back(name, type);
      columns[known->second].second = CommonType(columns[known->second].second, type);
    }
  }
  return columns;
}

void Renew(ClientContext& context, const FileSet& set, const Listing& listing, Note& note) {
  Prober prober(context);
  FileSurvey survey;
  survey.groups = std::move(note.groups);
  const bool is_surveyed = FileSurvey::Suits(set) && survey.Update(prober, set, listing);
  if (is_surveyed && survey.groups.empty()) throw InvalidInputException("%s is empty", listing[0].path);
  note.groups = is_surveyed ? std::move(survey.groups) : std::vector<FileGroup>();
  SetTableOptions(context, set, listing, note);
  note.columns.clear();
  for (const auto& [name, type] : CommonColumnsOf(prober, NotedReadings(context, set, listing, note), is_surveyed)) {
    const auto is_namesake = [&](const auto& column) { return EqualsIgnoringCase(column.first, name); };
    if (set.target.empty() || std::ranges::any_of(set.target, is_namesake))
      note.columns.emplace_back(name, ToSerial(type));
  }
  if (note.columns.empty()) throw InvalidInputException("%s has none of the table's columns", listing[0].path);
}

bool IsDivisible(const FileSet& set, const Note& note) {
  if (!note.groups.empty()) return true;
  const auto option = [&](const char* name) { return Lowercase(set.Option(name)); };
  if (set.reader == "read_json") return set.options.contains("columns") && option("auto_detect") != "true";
  if (set.IsCsv()) return option("auto_detect") == "false";
  const bool has_own_filename = std::ranges::any_of(
      note.columns, [](const auto& column) { return EqualsIgnoringCase(column.first, "filename"); });
  const bool tells_filename = option("filename") == "true" || (option("filename").empty() && !has_own_filename);
  return tells_filename && (option("union_by_name").empty() || option("union_by_name") == "false");
}

}  // namespace

Digest DigestOfListing(const Listing& listing) {
  Digester digester;
  for (const ListedFile& file : listing) digester.Add(file.stamp);
  return digester.Finish();
}

TablePtr OpenFiles(ClientContext& context, catalog::Notes& notes, const FileSet& set, const Listing& listing) {
  const string subject = set.Subject();
  const string title = "survey of " + subject;
  const std::optional<string> known = notes.Find(title);
  Note note = known ? nlohmann::json::parse(*known).get<Note>() : Note();
  if (const string now = DigestOfListing(listing).Hex(); std::exchange(note.listing, now) != now) {
    Renew(context, set, listing, note);
    notes.Put(title, nlohmann::json(note).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  SourceOutline outline;
  Digester identity;
  identity.Add(subject);
  for (const auto& [name, type] : note.columns) {
    identity.Add(name).Add(type);
    outline.names.push_back(name);
    outline.types.push_back(FromSerial<LogicalType>(type));
  }
  outline.identity = identity.Finish().Hex();
  return FileTable::StandInFor(
      {set, std::move(outline), NotedReadings(context, set, listing, note), IsDivisible(set, note)});
}

}  // namespace mirrorlake::engine

#include "engine/catalog/file_functions.h"

#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/common/re2_regex.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>

#include "base/text.h"
#include "catalog/sources.h"
#include "engine/catalog/versions.h"
#include "engine/scan/lake_scan.h"
#include "engine/source/file_survey.h"
#include "engine/source/file_table.h"
#include "engine/source/folder.h"

namespace mirrorlake::engine {
namespace {

constexpr const char* kScanName = "file_scan";

const std::map<string, const char*> kReaders = {{"read_csv", "read_csv"},         {"read_csv_auto", "read_csv"},
                                                {"read_json", "read_json"},       {"read_json_auto", "read_json"},
                                                {"read_ndjson", "read_json"},     {"read_ndjson_auto", "read_json"},
                                                {"read_parquet", "read_parquet"}, {"parquet_scan", "read_parquet"}};

unique_ptr<FunctionData> BindTicket(ClientContext& context, TableFunctionBindInput& input, vector<LogicalType>& types,
                                    vector<string>& names) {
  const auto& scans = CurrentStatement(context).bound_scans;
  const idx_t ticket = input.inputs[0].IsNull() ? scans.size() : input.inputs[0].GetValue<idx_t>();
  const auto* target = ticket < scans.size() ? dynamic_cast<const ScanTarget*>(scans[ticket].get()) : nullptr;
  if (target == nullptr) throw BinderException("%s cannot be called; select from the files instead", kScanName);
  types = target->table->types();
  names = target->table->Names();
  return target->Copy();
}

/// Null if there are no files.
unique_ptr<TableRef> ScanOf(ClientContext& context, TableFunctionBindInput& input, const FileSet& set,
                            const std::function<Listing()>& list) {
  ScanTarget target;
  target.table = LakeTransaction::Of(context).lake().sources().Files(context, set, list);
  if (!target.table) return nullptr;
  target.name = set.patterns[0];
  // They belong to no source and to no reference.
  target.key = catalog::KeyIn(" ", catalog::ContentKind::kTable, "", set.Subject());
  target.Enrol(context);
  input.binder->SetAlwaysRequireRebind();
  vector<unique_ptr<ParsedExpression>> ticket;
  ticket.push_back(make_uniq<ConstantExpression>(Value::UBIGINT(target.ticket)));
  auto scan = make_uniq<TableFunctionRef>();
  scan->function = make_uniq<FunctionExpression>(SYSTEM_CATALOG, DEFAULT_SCHEMA, kScanName, std::move(ticket));
  scan->alias = input.ref.alias.empty() ? input.table_function.name : input.ref.alias;
  scan->column_name_alias = input.ref.column_name_alias;
  scan->with_ordinality = input.ref.with_ordinality;
  return scan;
}

vector<string> TextsIn(const Value& value) {
  vector<string> texts;
  if (value.IsNull()) return texts;
  if (value.type().id() != LogicalTypeId::LIST) return {value.ToString()};
  for (const Value& each : ListValue::GetChildren(value)) texts.push_back(each.ToString());
  return texts;
}

unique_ptr<TableRef> ReplaceReader(ClientContext& context, TableFunctionBindInput& input) {
  StatementState& statement = CurrentStatement(context);
  if (statement.reads_files_itself) return nullptr;
  FileSet set{kReaders.at(input.table_function.name), TextsIn(input.inputs[0])};
  for (const auto& [name, value] : input.named_parameters) set.options[Lowercase(name)] = value;
  if (input.table_function.name.starts_with("read_ndjson")) set.options.try_emplace("format", "newline_delimited");
  set.settings = FileSurvey::SettingsThatMatter(context, set);
  for (string& pattern : set.patterns) {
    if (IsRemote(pattern)) EnableRemoteFiles(*context.db);
    if (IsRemote(pattern) && !pattern.starts_with("s3://")) return nullptr;
    if (!IsRemote(pattern) && !pattern.starts_with('/') && !pattern.starts_with("file:"))
      statement.relative_paths.insert(pattern);
    pattern = duckdb::FileSystem::GetFileSystem(context).ExpandPath(pattern);
  }
  return ScanOf(context, input, set, [&] {
    Listing all;
    for (const string& pattern : set.patterns) {
      Listing own = ListFiles(context, {pattern});
      if (own.empty()) return own;
      std::ranges::move(own, std::back_inserter(all));
    }
    return all;
  });
}

/// Those of the table that the statement names, or all.
child_list_t<LogicalType> TargetColumns(ClientContext& context, const TableFunctionBindInput& input) {
  const named_parameter_map_t& parameters = input.named_parameters;
  child_list_t<LogicalType> target;
  if (!parameters.contains("target")) return target;
  const string name = parameters.at("target").ToString();
  const auto* table = dynamic_cast<const TableCatalogEntry*>(&EntryNamed(context, input, name));
  if (table == nullptr) throw BinderException("%s is not a table", name);
  const ColumnList& columns = table->GetColumns();
  for (const string& column :
       parameters.contains("columns") ? TextsIn(parameters.at("columns")) : columns.GetColumnNames()) {
    if (!columns.ColumnExists(column)) throw BinderException("%s has no column %s", name, column);
    target.emplace_back(column, columns.GetColumn(column).Type());
  }
  return target;
}

void KeepChosen(ClientContext& context, const named_parameter_map_t& parameters, FoundFiles& found) {
  Listing& listing = found.listing;
  if (parameters.contains("regex")) {
    // Only SQL says what is wrong with a pattern.
    Prober(context).Query(std::format("SELECT regexp_matches('', {})", parameters.at("regex").ToSQLString()));
    const duckdb_re2::Regex pattern("(.*/)?(" + parameters.at("regex").ToString() + ")");
    std::erase_if(listing, [&](const ListedFile& file) { return !RegexMatch(file.path, pattern); });
  }
  if (!parameters.contains("files")) return;
  Listing chosen;
  for (const string& name : TextsIn(parameters.at("files"))) {
    const auto file = std::ranges::find_if(
        listing, [&](const ListedFile& each) { return each.path == each.path.substr(0, found.depth) + "/" + name; });
    if (file == listing.end()) throw IOException("There is no file %s there", name);
    chosen.push_back(*file);
  }
  listing = std::move(chosen);
}

unique_ptr<TableRef> ReplaceSourceFiles(ClientContext& context, TableFunctionBindInput& input) {
  const string location = input.inputs[0].ToString();
  const std::size_t slash = std::min(location.find('/'), location.size());
  const catalog::Source source = WithDuckErrors(
      [&] { return LakeTransaction::Of(context).lake().catalog().sources().Get(location.substr(0, slash)); });
  if (source.type != catalog::SourceType::kFiles) throw BinderException("%s is no source of files", source.name);
  string path = location.substr(std::min(slash + 1, location.size()));
  StringUtil::RTrim(path, "/");
  FoundFiles found =
      FindPath(context, source, path,
               input.named_parameters.contains("format") ? input.named_parameters.at("format").ToString() : "",
               [&](FoundFiles& all) { KeepChosen(context, input.named_parameters, all); });
  if (found.listing.empty()) throw IOException("There are no files to load at @%s", location);
  if (const auto own = input.named_parameters.find("options"); own != input.named_parameters.end()) {
    if (own->second.IsNull() || own->second.type().id() != LogicalTypeId::STRUCT)
      throw BinderException("options takes a struct, such as {'delim': ';'}");
    for (idx_t i = 0; i < StructType::GetChildCount(own->second.type()); ++i)
      found.set.options[StructType::GetChildName(own->second.type(), i)] = StructValue::GetChildren(own->second)[i];
  }
  found.set.target = TargetColumns(context, input);
  found.set.settings = DigestOfListing(found.listing).Hex();
  return ScanOf(context, input, found.set, [&] { return found.listing; });
}

}  // namespace

void RegisterFileFunctions(ExtensionLoader& loader) {
  TableFunction scan = LakeScan();
  scan.name = kScanName;
  scan.arguments = {LogicalType::UBIGINT};
  scan.bind = BindTicket;
  loader.RegisterFunction(scan);
  for (const auto& [name, reader] : kReaders) {
    for (TableFunction& function : loader.GetTableFunction(name).functions.functions)
      function.bind_replace = ReplaceReader;
  }
  TableFunction files("source_files", {LogicalType::VARCHAR}, nullptr);
  files.bind_replace = ReplaceSourceFiles;
  for (const char* name : {"target", "version", "regex", "format"}) files.named_parameters[name] = LogicalType::VARCHAR;
  for (const char* name : {"columns", "files"}) files.named_parameters[name] = LogicalType::LIST(LogicalType::VARCHAR);
  files.named_parameters["options"] = LogicalType::ANY;
  loader.RegisterFunction(files);
}

}  // namespace mirrorlake::engine

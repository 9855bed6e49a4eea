#include "engine/source/folder.h"

#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>

#include "base/text.h"
#include "catalog/catalog.h"
#include "engine/source/file_survey.h"
#include "engine/source/remote_files.h"

namespace mirrorlake::engine {
namespace {

const std::set<string> kOwnOptions = {"path",   "format", "endpoint",      "region",
                                      "key_id", "secret", "session_token", "timeout"};

bool Takes(ClientContext& context, const string& reader, const string& option) {
  if (option == "trim_space") return reader == "read_csv";
  auto& entry = Catalog::GetEntry<TableFunctionCatalogEntry>(context, SYSTEM_CATALOG, DEFAULT_SCHEMA, reader);
  return entry.functions.functions[0].named_parameters.contains(option);
}

string RootOf(const catalog::Source& source) {
  string root = source.Option("path");
  StringUtil::RTrim(root, "/");
  return root;
}

/// Writers keep their own business in files and folders such as _SUCCESS and .tmp.
bool IsHidden(std::string_view below_root) {
  return std::ranges::any_of(
      Split(below_root.substr(std::min(below_root.find('/'), below_root.size())), '/'), [](const string& part) {
        return part.starts_with('.') || (part.starts_with('_') && part.find('=') == string::npos);
      });
}

string WithoutExtension(const string& file) {
  const std::string_view name = WithoutCompression(file);
  return string(name.substr(0, name.rfind('.')));
}

string IgnoringCase(const string& pattern) {
  string either;
  for (const char each : pattern) {
    const char lower = StringUtil::CharacterToLower(each);
    const char upper = StringUtil::CharacterToUpper(each);
    either += lower != upper ? string{'[', lower, upper, ']'} : string{each};
  }
  return either;
}

/// The data files that the patterns match. `depth` bytes of each path are the source's own.
FoundFiles Gather(ClientContext& context, const catalog::Source& source, vector<string> patterns, std::size_t depth) {
  GrantS3(context, source, RootOf(source));
  FoundFiles found{.set = {.patterns = std::move(patterns)}, .depth = depth};
  found.listing = ListFiles(context, source, found.set.patterns);
  const string format = Lowercase(source.Option("format"));
  const string wanted = format.empty() ? "" : ReaderFor("." + format);
  if (!format.empty() && wanted.empty())
    throw InvalidInputException("The format is csv, json or parquet, not %s", format);
  std::erase_if(found.listing, [&](const ListedFile& file) {
    const string reader = ReaderFor(file.path);
    return (wanted.empty() ? reader.empty() : !reader.empty() && reader != wanted) ||
           IsHidden(std::string_view(file.path).substr(std::min(depth, file.path.size())));
  });
  found.set.reader = wanted;
  return found;
}

FoundFiles WithReader(ClientContext& context, const catalog::Source& source, FoundFiles found) {
  if (found.listing.empty()) return found;
  FileSet& set = found.set;
  if (set.reader.empty()) {
    set.reader = ReaderFor(found.listing[0].path);
    const auto other =
        std::ranges::find_if(found.listing, [&](const ListedFile& file) { return ReaderFor(file.path) != set.reader; });
    if (other != found.listing.end()) {
      throw InvalidInputException("%s and %s are of different formats. Give the source a format to read only one",
                                  found.listing[0].path, other->path);
    }
  }
  for (const auto& [option, value] : source.options) {
    if (!kOwnOptions.contains(option) && Takes(context, set.reader, option)) set.options[option] = value;
  }
  set.settings = FileSurvey::SettingsThatMatter(context, set);
  return found;
}

FoundFiles Whole(ClientContext& context, const catalog::Source& source) {
  const string root = RootOf(source);
  // A path with brackets is as likely a folder's name as a glob.
  const bool is_glob = duckdb::FileSystem::HasGlob(root) && (IsRemote(root) || !std::filesystem::exists(root));
  if (is_glob) return Gather(context, source, {root}, root.rfind('/', root.find_first_of("*?[")));
  if (IsRemote(root)) return Gather(context, source, {ReaderFor(root).empty() ? root + "/**" : root}, root.size());
  return Gather(context, source, {GlobFor(root), GlobFor(root) + "/**"}, root.size());
}

void CheckWithin(const string& path) {
  if (std::ranges::count(Split(path, '/'), "..") > 0) throw PermissionException("%s leads out of its source", path);
}

/// The file of that name, with or without its extension, or the folder.
FoundFiles AtPath(ClientContext& context, const catalog::Source& source, const string& path) {
  CheckWithin(path);
  const string root = RootOf(source);
  FoundFiles found;
  for (const string& name : {GlobFor(path), IgnoringCase(GlobFor(path))}) {
    const string pattern = GlobFor(root) + "/" + name;
    vector<string> patterns = {pattern + ".*", pattern + "/**"};
    if (!IsRemote(root) || path.find('.') != string::npos) patterns.push_back(pattern);
    const std::size_t end = root.size() + 1 + path.size();
    found = Gather(context, source, std::move(patterns), end);
    const auto entry_of = [&](const ListedFile& file) { return file.path.substr(0, file.path.find('/', end)); };
    std::erase_if(found.listing, [&](const ListedFile& file) {
      return entry_of(file).size() > end && WithoutExtension(file.path).size() != end;
    });
    std::set<string> namesakes;
    for (const ListedFile& file : found.listing) namesakes.insert(entry_of(file));
    catalog::TableName{source.name, path}.CheckUnique(namesakes.size());
    if (!found.listing.empty()) break;
  }
  return found;
}

}  // namespace

FoundFiles FindTable(ClientContext& context, const catalog::Source& source, const catalog::TableName& table) {
  const bool is_at_top = table.schema == catalog::kMainSchema;
  FoundFiles found = AtPath(context, source, is_at_top ? table.name : table.schema + "/" + table.name);
  const bool is_whole =
      table.name == source.name || EqualsIgnoringCase(table.name, WithoutExtension(Path(RootOf(source)).filename()));
  if (found.listing.empty() && is_at_top && is_whole) found = Whole(context, source);
  return WithReader(context, source, std::move(found));
}

FoundFiles FindPath(ClientContext& context, catalog::Source source, const string& path, const string& format,
                    const std::function<void(FoundFiles&)>& choose) {
  if (!format.empty()) source.options["format"] = format;
  FoundFiles found = path.empty() ? Whole(context, source) : AtPath(context, source, path);
  choose(found);
  return WithReader(context, source, std::move(found));
}

std::vector<catalog::TableName> ListFolder(ClientContext& context, const catalog::Source& source) {
  for (const auto& [option, value] : source.options) {
    if (!kOwnOptions.contains(option) && !Takes(context, "read_csv", option) && !Takes(context, "read_json", option) &&
        !Takes(context, "read_parquet", option))
      throw InvalidInputException("A files source has no option %s; it has %s, and those of DuckDB's readers", option,
                                  Join(kOwnOptions, ", "));
  }
  const string root = RootOf(source);
  const FoundFiles found = Whole(context, source);
  if (!IsRemote(root) && !duckdb::FileSystem::HasGlob(root) && !std::filesystem::exists(root))
    throw IOException("Source %s cannot be read: there is no %s", source.name, root);
  std::set<catalog::TableName> tables;
  for (const ListedFile& file : found.listing) {
    const string rest = file.path.starts_with(root + "/") ? file.path.substr(root.size() + 1) : "=";
    const string top = rest.find('/') != string::npos ? rest.substr(0, rest.find('/')) : WithoutExtension(rest);
    tables.insert({catalog::kMainSchema, top.find('=') != string::npos ? source.name : top});
  }
  return {tables.begin(), tables.end()};
}

}  // namespace mirrorlake::engine

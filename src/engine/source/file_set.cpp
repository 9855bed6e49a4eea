#include "engine/source/file_set.h"

#include <filesystem>

#include "base/digest.h"
#include "base/file_system.h"
#include "base/text.h"
#include "engine/source/prober.h"

namespace mirrorlake::engine {

namespace {

/// DuckDB's own would leave the keys of a struct, and all of a map, unquoted.
string AsLiteral(const Value& value) {
  const LogicalType& type = value.type();
  if (value.IsNull() || type.IsIntegral() || type.id() == LogicalTypeId::BOOLEAN) return value.ToString();
  if (type.id() == LogicalTypeId::LIST) return "[" + Join(ListValue::GetChildren(value), ", ", AsLiteral) + "]";
  if (type.id() == LogicalTypeId::MAP)
    return "map_from_entries([" + Join(MapValue::GetChildren(value), ", ", AsLiteral) + "])";
  if (type.id() != LogicalTypeId::STRUCT) return Literal(value.ToString());
  idx_t position = 0;
  const auto field = [&](const Value& each) {
    return Literal(StructType::GetChildName(type, position++)) + ": " + AsLiteral(each);
  };
  return "{" + Join(StructValue::GetChildren(value), ", ", field) + "}";
}

}  // namespace

string ToSql(const ReaderOptions& options) {
  string sql;
  for (const auto& [name, value] : options) sql += std::format(", {} := {}", QuoteName(name), AsLiteral(value));
  return sql;
}

string ToSql(const Listing& files) {
  return std::format("[{}]", Join(files, ", ", [](const ListedFile& file) { return Literal(GlobFor(file.path)); }));
}

string FileSet::Option(const string& name) const { return options.contains(name) ? options.at(name).ToString() : ""; }

ReaderOptions FileSet::OptionsAmong(const std::set<string>& names) const {
  ReaderOptions chosen = options;
  std::erase_if(chosen, [&](const auto& option) { return !names.contains(option.first); });
  return chosen;
}

string FileSet::Subject() const {
  Digester digester;
  digester.Add(reader).Add(settings).Add(ToSql(options)).Add(std::string_view(DuckDB::LibraryVersion()));
  for (const string& pattern : patterns)
    digester.Add(pattern).Add(IsRemote(pattern) ? "" : std::filesystem::absolute(pattern).string());
  for (const auto& [name, type] : target) digester.Add(name).Add(type.ToString());
  return "files " + digester.Finish().Hex();
}

std::string_view WithoutCompression(std::string_view name) {
  return name.ends_with(".gz") || name.ends_with(".zst") ? name.substr(0, name.rfind('.')) : name;
}

string ReaderFor(const string& path) {
  static const std::map<std::string_view, const char*> kReaders = {
      {"csv", "read_csv"},    {"tsv", "read_csv"},     {"json", "read_json"},
      {"jsonl", "read_json"}, {"ndjson", "read_json"}, {"parquet", "read_parquet"}};
  const std::string_view name = WithoutCompression(path);
  const auto found = kReaders.find(Lowercase(name.substr(name.rfind('.') + 1)));
  return found != kReaders.end() ? found->second : "";
}

}  // namespace mirrorlake::engine

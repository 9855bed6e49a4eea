#include "engine/source/open_sources.h"

#include <regex>

#include "base/text.h"
#include "catalog/iceberg_rest.h"
#include "catalog/sources.h"
#include "engine/common/statement_state.h"
#include "engine/source/database_table.h"
#include "engine/source/file_table.h"
#include "engine/source/folder.h"
#include "engine/source/source_transaction.h"

namespace mirrorlake::engine {
namespace {

using catalog::SourceType;

constexpr std::size_t kTablesRemembered = 256;

/// Negative for a file that a failed commit has left under a bare UUID.
int64_t VersionOfMetadata(const string& name) {
  static const std::regex kUuid(R"(^\w{8}(-\w{4}){3}-\w{12}\.)");
  return std::regex_search(name, kUuid) ? -1 : std::strtoll(&name[name.starts_with('v') ? 1 : 0], nullptr, 10);
}

/// The metadata file that a path names, or else the one with the highest number in that table's folder.
ListedFile MetadataAt(ClientContext& context, const catalog::Source& source) {
  string path = GlobFor(source.Option("path"));
  StringUtil::RTrim(path, "/");
  GrantS3(context, source, path.substr(0, path.rfind("/metadata/")));
  const Listing files = ListFiles(
      context, source, {path.ends_with(".json") || path.ends_with(".gz") ? path : path + "/metadata/*.metadata.json*"});
  std::multimap<int64_t, const ListedFile*, std::greater<>> by_number;
  for (const ListedFile& file : files) {
    if (!file.path.ends_with(".crc")) by_number.emplace(VersionOfMetadata(Path(file.path).filename()), &file);
  }
  if (by_number.empty())
    throw IOException("Source %s cannot be read: there is no Iceberg table at %s", source.name, source.Option("path"));
  if (by_number.count(by_number.begin()->first) > 1) {
    throw InvalidInputException(
        "Only its catalog knows which metadata file of %s is current; name that file, or the catalog's url",
        source.Option("path"));
  }
  return *by_number.begin()->second;
}

}  // namespace

TablePtr OpenSources::Remembered(const string& subject, const Digest& version,
                                 const std::function<TablePtr(const TablePtr&)>& open) {
  std::unique_lock lock(mutex_);
  const auto [known, last] = last_[subject];
  lock.unlock();
  if (last && known == version) return last;
  const TablePtr table = open(last);
  lock.lock();
  if (last_.size() > kTablesRemembered) last_.clear();
  last_[subject] = {version, table};
  return table;
}

TablePtr OpenSources::Iceberg(const string& uri, uint64_t stamp) {
  // A materialization that is behind asks for its own version in turn with the current one.
  return Remembered(uri, DigestOf(stamp), [&](const TablePtr&) {
    return Remembered(Path(iceberg::WithoutSnapshot(uri)).parent_path(), DigestOf(uri, stamp),
                      [&](const TablePtr& relative) {
                        return std::make_shared<LakeTable>(
                            iceberg::Table::OpenForeign(files_, uri, relative ? &relative->iceberg() : nullptr));
                      });
  });
}

TablePtr OpenSources::Listed(ClientContext& context, const FileSet& set, const Listing& listing) {
  if (listing.empty()) return nullptr;
  return Remembered(set.Subject(), DigestOfListing(listing),
                    [&](const TablePtr&) { return OpenFiles(context, catalog_.notes(), set, listing); });
}

TablePtr OpenSources::Files(ClientContext& context, const FileSet& set, const std::function<Listing()>& list) {
  ++CurrentStatement(context).versions_named;
  TablePtr& table = SourceTransaction::Of(context).files[set.Subject()];
  if (!table) table = Listed(context, set, list());
  return table;
}

TablePtr OpenSources::Open(ClientContext& context, const catalog::Source& source, const catalog::Content& table) {
  const catalog::TableName name{table.schema, table.name};
  const bool is_iceberg = source.type == SourceType::kIceberg || source.type == SourceType::kNessie;
  if (!is_iceberg && !table.definition.empty()) throw BinderException("%s has no snapshots", table.FullName());
  if (source.IsDatabase()) return OpenDatabaseTable(context, catalog_.notes(), source, name);
  if (source.type == SourceType::kFiles) {
    const FoundFiles found = FindTable(context, source, name);
    return Listed(context, found.set, found.listing);
  }
  const auto open = [&](const string& uri) {
    GrantS3(context, source, Path(iceberg::WithoutSnapshot(uri)).parent_path().parent_path());
    return Iceberg(uri);
  };
  if (source.type == SourceType::kNessie) {
    if (!table.definition.empty()) return open(table.definition);
    throw NotImplementedException("%s is no Iceberg table, or its name differs from another's only in case",
                                  table.FullName());
  }
  // Here a definition is just the snapshot that is asked for, if any.
  if (source.options.contains("path")) {
    if (!name.Is({catalog::kMainSchema, source.name})) return nullptr;
    const ListedFile file = MetadataAt(context, source);
    return Iceberg(file.path + table.definition, file.stamp);
  }
  const std::optional<string> uri = catalog::IcebergRest(source).MetadataOf(name);
  return uri ? open(*uri + table.definition) : nullptr;
}

TablePtr OpenSources::Table(ClientContext& context, const catalog::Content& table) {
  StatementState& statement = CurrentStatement(context);
  ++statement.versions_named;
  return WithDuckErrors([&] {
    const catalog::Source source = catalog_.sources().Get(table.source);
    const string key = table.Key() + table.definition;
    SourceTransaction& transaction = SourceTransaction::Of(context);
    TablePtr& opened = (source.type == SourceType::kFiles ? transaction.files : transaction.tables)[key];
    const bool is_doubted = source.IsDatabase() && statement.describes_anew && statement.described.insert(key).second;
    statement.has_remembered_columns |= opened && source.IsDatabase();
    if (!opened || is_doubted) opened = Open(context, source, table);
    return opened;
  });
}

std::vector<catalog::TableName> OpenSources::List(ClientContext& context, const catalog::Source& source,
                                                  const string& reference) {
  std::vector<catalog::TableName> tables;
  if (source.type == SourceType::kFiles) return ListFolder(context, source);
  if (source.IsDatabase()) {
    for (const auto& row : DatabaseLink::Open(context, source)->Tables()) tables.push_back({row[0], row[1]});
    return tables;
  }
  if (source.type == SourceType::kNessie) {
    catalog::Nessie nessie(source, /*author=*/"");
    const string name = catalog::NameInSource(reference);
    const auto head = nessie.FindReference(name);
    if (!head && !IsHex(name))
      throw InvalidInputException("Source %s has no branch or tag named %s", source.name, name);
    for (const auto& [key, content] : nessie.ContentsAt(head ? head->reference.commit : name)) {
      if (content->kind == catalog::ContentKind::kTable) tables.push_back({content->schema, content->name});
    }
    return tables;
  }
  if (!source.options.contains("path")) return catalog::IcebergRest(source).Tables();
  const ListedFile file = MetadataAt(context, source);
  Iceberg(file.path, file.stamp);
  return {{catalog::kMainSchema, source.name}};
}

}  // namespace mirrorlake::engine

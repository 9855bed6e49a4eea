#include "lake/iceberg_catalog.h"

#include <regex>

#include "base/text.h"
#include "catalog/sources.h"
#include "lake/connection_parts.h"

namespace mirrorlake {
namespace {

using catalog::ContentKind;
using catalog::ContentPtr;
using catalog::TableName;
using nlohmann::json;

std::string TableKey(const TableName& name) { return KeyOf(ContentKind::kTable, name.schema, name.name); }

std::string Dotted(const TableName& name) { return name.schema + '.' + name.name; }

void CheckNewName(const std::string& name) {
  constexpr std::size_t kLongest = 255;
  if (name.empty() || name.size() > kLongest || std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
    Fail(ErrorKind::kInvalid, "A name has 1 to {} bytes, and no control characters", kLongest);
}

/// A name could spell the key of something in a source.
ContentPtr FindOwn(const catalog::Contents& contents, const std::string& key) {
  return catalog::SourceOfKey(key).empty() ? contents.Find(key) : nullptr;
}

ContentPtr SchemaIn(const catalog::Contents& contents, const std::string& name) {
  ContentPtr schema = FindOwn(contents, KeyOf(ContentKind::kSchema, name, ""));
  if (!schema) throw IcebergError(ErrorKind::kNotFound, "NoSuchNamespaceException", "There is no namespace " + name);
  return schema;
}

ContentPtr TableIn(const catalog::Contents& contents, const TableName& name) {
  ContentPtr table = FindOwn(contents, TableKey(name));
  if (!table || table->kind != ContentKind::kTable)
    throw IcebergError(ErrorKind::kNotFound, "NoSuchTableException", "There is no table " + Dotted(name));
  return table;
}

[[noreturn]] void RefuseTaken(const std::string& name) {
  throw IcebergError(ErrorKind::kConflict, "AlreadyExistsException", name + " already exists");
}

/// Returns the name with its schema as that is spelled.
TableName FreeName(const catalog::Contents& contents, const TableName& name) {
  CheckNewName(name.name);
  const ContentPtr schema = SchemaIn(contents, name.schema);
  if (contents.Find(TableKey(name))) RefuseTaken(Dotted(name));
  return {schema->schema, name.name};
}

catalog::State StateAt(catalog::Catalog& catalog, const std::string& reference) try {
  if (catalog::IsSourceReference(reference)) Fail(ErrorKind::kInvalid, "The lake has no branch or tag {}", reference);
  return catalog.Read(reference);
} catch (const Error& error) {
  throw Error(error.kind() == ErrorKind::kInvalid ? ErrorKind::kNotFound : error.kind(), error.what());
}

}  // namespace

IcebergCatalog::IcebergCatalog(Connection& connection, const std::string& reference)
    : parts_(*connection.parts_), state_(StateAt(parts_.lake.catalog, reference)) {}

std::vector<std::string> IcebergCatalog::Namespaces() const {
  std::vector<std::string> names;
  for (const auto& [key, content] : state_.contents.All()) {
    if (content->kind == ContentKind::kSchema) names.push_back(content->schema);
  }
  return names;
}

std::string IcebergCatalog::FindNamespace(const std::string& name) const {
  return SchemaIn(state_.contents, name)->schema;
}

void IcebergCatalog::CreateNamespace(const std::string& name) {
  static const std::set<std::string> kBuiltIn = {engine::kSystemSchema, "information_schema", "pg_catalog"};
  CheckNewName(name);
  Change("Create schema " + name, [&](catalog::Contents& contents, StagedFiles&) {
    const ContentPtr schema = catalog::NewSchema(name);
    if (kBuiltIn.contains(Lowercase(name)) || parts_.lake.catalog.sources().List()->contains(Lowercase(name)) ||
        contents.Find(schema->Key()))
      RefuseTaken(name);
    contents.Put(schema->Key(), schema);
  });
}

void IcebergCatalog::DropNamespace(const std::string& name) {
  Change("Drop schema " + name, [&](catalog::Contents& contents, StagedFiles&) {
    const ContentPtr schema = SchemaIn(contents, name);
    for (const auto& [key, content] : contents.All()) {
      if (content->kind != ContentKind::kSchema && EqualsIgnoringCase(content->schema, name))
        throw IcebergError(ErrorKind::kConflict, "NamespaceNotEmptyException", name + " holds " + content->name);
    }
    if (schema->schema == catalog::kMainSchema) Fail(ErrorKind::kInvalid, "Every lake has the schema main");
    contents.Put(schema->Key(), nullptr);
  });
}

std::vector<TableName> IcebergCatalog::Tables(const std::string& schema) const {
  const std::string own = FindNamespace(schema);
  std::vector<TableName> names;
  for (const auto& [key, content] : state_.contents.All()) {
    if (content->kind == ContentKind::kTable && EqualsIgnoringCase(content->schema, own))
      names.push_back({own, content->name});
  }
  return names;
}

/// A client numbers new fields from the last id, which must be past those of all branches.
iceberg::TableMetadata IcebergCatalog::MetadataOf(const catalog::Content& table) {
  iceberg::TableMetadata metadata = parts_.session.Publish(table);
  const std::int64_t taken = parts_.lake.catalog.store().Reserved(catalog::FieldCounterOf(metadata.uuid));
  metadata.last_column_id = std::max(metadata.last_column_id, static_cast<int>(taken));
  return metadata;
}

void IcebergCatalog::ReserveFieldIds(const iceberg::TableMetadata& before, const iceberg::TableMetadata& after) {
  const int count = after.last_column_id - before.last_column_id;
  if (count > 0 && parts_.lake.catalog.store().Reserve(catalog::FieldCounterOf(before.uuid), before.last_column_id,
                                                       count) != after.last_column_id)
    Fail(ErrorKind::kConflict, "Another branch has taken the ids of the new fields");
}

json IcebergCatalog::Load(const TableName& name) {
  const ContentPtr table = TableIn(state_.contents, name);
  return {{"metadata-location", iceberg::UriOf(parts_.session.storage().root / table->definition)},
          {"metadata", ForClients(MetadataOf(*table))}};
}

std::string IcebergCatalog::LocationOf(const std::string& uuid) const {
  return iceberg::UriOf(parts_.session.storage().root / engine::kTablesFolder / uuid);
}

json IcebergCatalog::Create(const std::string& schema, const json& request) {
  const TableName name{schema, request.at("name")};
  iceberg::TableMetadata table = iceberg::TableAskedFor(request);
  table.uuid = NewUuid();
  table.location = LocationOf(table.uuid);
  if (request.value("stage-create", json()) == true) {
    parts_.session.user().Require(catalog::Role::kWriter, "change tables");
    state_.CheckWritable();
    FreeName(state_.contents, name);
    return {{"metadata", ForClients(table)}};
  }
  Change("Create table " + Dotted(name), [&](catalog::Contents& contents, StagedFiles& staged) {
    Put(FreeName(contents, name), nullptr, {table}, contents, staged);
  });
  return Load(name);
}

/// A table that a commit creates must have a folder to itself, like one that the lake had chosen.
void IcebergCatalog::CheckUnused(const iceberg::TableMetadata& table) const {
  static const std::regex kUuid("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
  if (!std::regex_match(table.uuid, kUuid) || PathOf(table.location) != PathOf(LocationOf(table.uuid)))
    Fail(ErrorKind::kDenied, "A new table has the uuid and the location that the lake has staged it with");
  const auto is_ours = [](const FileSystem::Entry& file) { return FileStamp::Of(file.path).has_value(); };
  if (std::ranges::any_of(parts_.session.storage().files.List(PathOf(table.location) / "metadata"), is_ours))
    Fail(ErrorKind::kDenied, "{} is another table's", table.location);
}

void IcebergCatalog::Put(const TableName& name, const ContentPtr& old, iceberg::ClientCommit commit,
                         catalog::Contents& contents, StagedFiles& staged) try {
  catalog::Content table = old ? *old : catalog::Content{.id = NewUuid(), .schema = name.schema, .name = name.name};
  table.definition = parts_.session.Admit(old.get(), std::move(commit), staged, claims_);
  contents.Put(TableKey(name), std::make_shared<catalog::Content>(std::move(table)));
} catch (const Error& error) {
  // To a client, a failure of the server's would leave the outcome unknown.
  const bool is_of_files = error.kind() == ErrorKind::kIo || error.kind() == ErrorKind::kCorrupt;
  throw Error(is_of_files ? ErrorKind::kInvalid : error.kind(), error.what());
}

void IcebergCatalog::Update(const TableName& name, const json& request, catalog::Contents& contents,
                            StagedFiles& staged) {
  const json& requirements = request.at("requirements");
  const bool creates = std::ranges::contains(requirements, json{{"type", "assert-create"}});
  if (creates) {
    const TableName free = FreeName(contents, name);
    iceberg::CheckRequirements(nullptr, requirements);
    iceberg::ClientCommit commit = iceberg::Interpret(nullptr, request.at("updates"));
    CheckUnused(commit.next);
    Put(free, nullptr, std::move(commit), contents, staged);
    return;
  }
  const ContentPtr table = TableIn(contents, name);
  const iceberg::TableMetadata before = MetadataOf(*table);
  CheckRequirements(&before, requirements);
  if (request.at("updates") == json::array()) return;
  iceberg::ClientCommit commit = Interpret(&before, request.at("updates"));
  ReserveFieldIds(before, commit.next);
  Put(name, table, std::move(commit), contents, staged);
}

json IcebergCatalog::Commit(const TableName& name, const json& request) {
  CommitAll({{name, request}});
  try {
    return Load(name);
  } catch (const Error& error) {
    // A client that is refused deletes its files.
    Fail(ErrorKind::kInDoubt, "The change was committed, but: {}", error.what());
  }
}

void IcebergCatalog::CommitAll(const std::vector<std::pair<TableName, json>>& requests) {
  const std::string names = Join(requests, ", ", [](const auto& each) { return Dotted(each.first); });
  Change("Change table " + names, [&](catalog::Contents& contents, StagedFiles& staged) {
    for (const auto& [name, request] : requests) Update(name, request, contents, staged);
  });
}

void IcebergCatalog::Rename(const TableName& from, const TableName& to) {
  Change(std::format("Rename {} to {}", Dotted(from), Dotted(to)), [&](catalog::Contents& contents, StagedFiles&) {
    catalog::Content table = *TableIn(contents, from);
    contents.Put(table.Key(), nullptr);
    const TableName free = FreeName(contents, to);
    table.schema = free.schema;
    table.name = free.name;
    contents.Put(table.Key(), std::make_shared<catalog::Content>(table));
  });
}

void IcebergCatalog::Drop(const TableName& name) {
  Change("Drop table " + Dotted(name),
         [&](catalog::Contents& contents, StagedFiles&) { contents.Put(TableIn(contents, name)->Key(), nullptr); });
}

void IcebergCatalog::Change(const std::string& message, const Edit& edit) {
  const catalog::User& user = parts_.session.user();
  user.Require(catalog::Role::kWriter, "change tables");
  std::optional<StagedFiles> staged;
  const auto propose = [&](const catalog::State& head) -> std::optional<catalog::Proposal> {
    state_ = head;
    claims_.clear();
    edit(state_.contents, staged.emplace(parts_.session.storage().files, parts_.lake.catalog.pins()));
    if (state_.contents.changes().empty()) return std::nullopt;
    return catalog::Proposal{
        .changes = state_.contents.changes(), .message = message, .author = user.name, .claims = claims_};
  };
  catalog::Job job{
      .user = user.name, .query_type = "ICEBERG_REST", .reference = state_.reference.name, .query = "-- " + message};
  parts_.lake.RunJob(job, [&] {
    KeepingIfCommitted([&] { parts_.lake.catalog.Commit(job.reference, propose); }, [&] { staged->Keep(); });
  });
}

}  // namespace mirrorlake

#include "iceberg/client_commit.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "iceberg/evolution.h"
#include "iceberg/foreign_metadata.h"

namespace mirrorlake::iceberg {
namespace {

using nlohmann::json;

constexpr std::string_view kDocProperty = "doc";
constexpr std::string_view kIdentifierProperty = "identifier";
/// With it off, Iceberg's Java library deletes none of a table's files, which other branches may need.
constexpr const char* kCollectsGarbage = "gc.enabled";
constexpr int kJustAdded = -1;

json MemberOr(const json& object, const char* member, const json& otherwise) {
  return object.contains(member) && !object.at(member).is_null() ? object.at(member) : otherwise;
}

void CheckVersion(const json& version) {
  if (version != 2 && version != "2")
    Fail(ErrorKind::kUnsupported, "A lake's tables are of Iceberg format version 2, not {}", version.dump());
}

void SetProperty(TableMetadata& table, const std::string& name, const std::optional<std::string>& value) {
  if (name == "format-version") {
    CheckVersion(value.value_or("2"));
    return;
  }
  if (name == kCollectsGarbage && value.value_or("false") == "false") return;
  if (name.starts_with(kOwnPrefix) || name == kCollectsGarbage)
    Fail(ErrorKind::kUnsupported, "The property {} is the lake's own", name);
  if (value && name == "write.format.default" && value != "parquet")
    Fail(ErrorKind::kUnsupported, "A lake's files are Parquet, not {}", *value);
  value ? void(table.properties[name] = *value) : void(table.properties.erase(name));
}

/// What a schema's JSON has beyond a `Schema`.
void NoteColumns(TableMetadata& table, const json& schema) {
  const json identifiers = MemberOr(schema, "identifier-field-ids", json::array());
  for (const auto& [given, column] : std::views::zip(schema.at("fields"), table.schema.columns)) {
    const std::string doc = PropertyName(kDocProperty, column.id);
    const std::string identifier = PropertyName(kIdentifierProperty, column.id);
    table.properties[doc] = MemberOr(given, "doc", "").get<std::string>();
    table.properties[identifier] = std::ranges::contains(identifiers, given.at("id")) ? "true" : "";
    for (const std::string& name : {doc, identifier}) {
      if (table.properties[name].empty()) table.properties.erase(name);
    }
  }
}

const Field& SourceIn(const Schema& schema, FieldId source, const char* use) {
  const Field* column = schema.Find(source);
  if (column == nullptr || column->type.IsNested())
    Fail(ErrorKind::kUnsupported, "A lake's table is {} only by whole columns of plain types", use);
  return *column;
}

/// `given` is the schema as the client has numbered it.
void SetSpec(TableMetadata& table, const Schema& given, const json& spec) {
  table.partitioning.clear();
  for (const PartitionField& field : SpecOf(spec.at("fields"))) {
    const Field& column = SourceIn(given, field.source, "partitioned");
    if (!field.transform.Accepts(column.type) || field.transform.kind == Transform::Kind::kVoid)
      Fail(ErrorKind::kInvalid, "The transform {} does not suit the column {}", field.transform.Name(), column.name);
    table.PartitionBy(table.schema.columns[given.PositionOf(field.source)], field.transform);
  }
}

void SetOrder(TableMetadata& table, const Schema& given, const json& order) {
  table.sort_order.clear();
  for (const json& field : order.at("fields")) {
    const Field& column = SourceIn(given, field.at("source-id"), "sorted");
    if (field.at("transform") != "identity" || field.at("direction") != "asc")
      Fail(ErrorKind::kUnsupported, "A lake's table is sorted only upwards, and by {} itself", column.name);
    table.sort_order.push_back(table.schema.columns[given.PositionOf(column.id)].id);
  }
  if (!table.sort_order.empty()) std::erase_if(table.properties, IsOfLayout);
}

class Interpreter {
 public:
  explicit Interpreter(const TableMetadata* table) : table_(table), next_(table != nullptr ? *table : TableMetadata()) {
    const json shown = table != nullptr ? ForClients(*table) : json::object();
    for (const auto& [list, member] :
         {std::pair(&schemas_, "schemas"), {&specs_, "partition-specs"}, {&orders_, "sort-orders"}})
      *list = MemberOr(shown, member, json::array());
    target_ = next_.Current().id;
  }

  void Apply(const json& update) {
    const std::string action = update.at("action");
    if (ApplyToStructure(action, update) || ApplyToSnapshots(action, update)) return;
    if (action == "set-properties") {
      for (const auto& [name, value] : update.at("updates").get<Properties>()) SetProperty(next_, name, value);
    } else if (action == "remove-properties") {
      for (const json& name : update.at("removals")) SetProperty(next_, name, std::nullopt);
    } else if (action == "upgrade-format-version") {
      CheckVersion(update.at("format-version"));
    } else if (action == "assign-uuid") {
      SetOnce(next_.uuid, update.at("uuid"), "uuid");
    } else if (action == "set-location") {
      SetOnce(next_.location, update.at("location"), "location");
    } else {
      Fail(ErrorKind::kUnsupported, "The update {} is not supported", action);
    }
  }

  ClientCommit Finish() && {
    if (table_ == nullptr && schema_.is_null()) Fail(ErrorKind::kInvalid, "A new table needs a schema");
    if (!schema_.is_null()) {
      Evolve(next_, schema_.get<Schema>().columns);
      NoteColumns(next_, schema_);
    }
    CheckNameMapping(table_ != nullptr ? *table_ : TableMetadata(), next_);
    if (!spec_.is_null()) ChangeSpec();
    if (!order_.is_null()) SetOrder(next_, next_.schema, order_);
    std::vector<Snapshot> chain;
    for (SnapshotId id = target_; added_.contains(id); id = chain.front().parent)
      chain.insert(chain.begin(), std::move(added_.extract(id).mapped()));
    if (!added_.empty())
      Fail(ErrorKind::kUnsupported, "A snapshot cannot be staged; write to a branch of the lake, and merge that");
    if (chain.empty() && target_ != next_.Current().id)
      Fail(ErrorKind::kUnsupported, "A table goes back to an earlier snapshot only by ROLLBACK TABLE");
    return {std::move(next_), std::move(chain)};
  }

 private:
  void SetOnce(std::string& value, const std::string& wanted, const char* what) const {
    if (table_ != nullptr && wanted != value) Fail(ErrorKind::kUnsupported, "A table's {} cannot be changed", what);
    value = wanted;
  }

  static json Chosen(const json& list, const char* id_member, const json& id) {
    for (const json& each : list | std::views::reverse) {
      if (id == kJustAdded || each.value(id_member, json(0)) == id) return each;
    }
    Fail(ErrorKind::kInvalid, "There is nothing with the {} {}", id_member, id.dump());
  }

  bool ApplyToStructure(const std::string& action, const json& update) {
    if (action == "add-schema") {
      schemas_.push_back(update.at("schema"));
    } else if (action == "add-spec") {
      specs_.push_back(update.at("spec"));
    } else if (action == "add-sort-order") {
      orders_.push_back(update.at("sort-order"));
    } else if (action == "set-current-schema") {
      schema_ = Chosen(schemas_, "schema-id", update.at("schema-id"));
    } else if (action == "set-default-spec") {
      spec_ = Chosen(specs_, "spec-id", update.at("spec-id"));
    } else if (action == "set-default-sort-order") {
      order_ = Chosen(orders_, "order-id", update.at("sort-order-id"));
    } else {
      return false;
    }
    return true;
  }

  bool ApplyToSnapshots(const std::string& action, const json& update) {
    if (action == "add-snapshot") {
      json given = update.at("snapshot");
      DropNulls(given);
      const Snapshot snapshot = given;
      if (snapshot.id <= SnapshotId{} || std::ranges::contains(next_.snapshots, snapshot.id, &Snapshot::id))
        Fail(ErrorKind::kConflict, "The snapshot id {} cannot be used", TextOf(snapshot.id));
      if (snapshot.parent != SnapshotId{} && snapshot.sequence_number <= next_.last_sequence_number)
        Fail(ErrorKind::kConflict, "The table has changed since snapshot {} was made", TextOf(snapshot.id));
      added_[snapshot.id] = snapshot;
    } else if (action == "set-snapshot-ref" || action == "remove-snapshot-ref") {
      if (update.at("ref-name") != "main")
        Fail(ErrorKind::kUnsupported, "A table has no branches or tags of its own; use the lake's, at /iceberg/<name>");
      target_ = update.value("snapshot-id", SnapshotId{});
    } else if (action == "remove-snapshots") {
      Fail(ErrorKind::kUnsupported, "Snapshots expire only by VACUUM, as other branches may need their files");
    } else {
      return false;
    }
    return true;
  }

  void ChangeSpec() {
    SetSpec(next_, next_.schema, spec_);
    if (table_ != nullptr && !IsSameSpec(next_.partitioning, table_->partitioning))
      Fail(ErrorKind::kUnsupported, "A table's partitioning cannot be changed; create another table from it");
  }

  const TableMetadata* table_;
  TableMetadata next_;
  json schemas_;
  json specs_;
  json orders_;
  // Null while they stay as they are.
  json schema_;
  json spec_;
  json order_;
  std::map<SnapshotId, Snapshot> added_;
  SnapshotId target_{};
};

}  // namespace

json ForClients(const TableMetadata& table) {
  json out = json::parse(table.ToJson());
  for (json& column : out["schemas"][0]["fields"]) {
    const Properties own = table.PropertiesOf(column["id"]);
    if (const auto doc = own.find(PropertyName(kDocProperty, column["id"])); doc != own.end())
      column["doc"] = doc->second;
    if (own.contains(PropertyName(kIdentifierProperty, column["id"])) && column["required"] == true)
      out["schemas"][0]["identifier-field-ids"].push_back(column["id"]);
  }
  std::erase_if(out["properties"].get_ref<json::object_t&>(),
                [](const auto& property) { return property.first.starts_with(kOwnPrefix); });
  out["properties"][kCollectsGarbage] = "false";
  return out;
}

TableMetadata TableAskedFor(const json& request) {
  if (!MemberOr(request, "location", nullptr).is_null())
    Fail(ErrorKind::kUnsupported, "The lake chooses where a table's files lie, so give no location");
  const Schema given = request.at("schema");
  std::vector<Field> columns = given.columns;
  AssignFieldIds(columns);
  TableMetadata table{.last_updated_ms = NowMillis()};
  Evolve(table, std::move(columns));
  NoteColumns(table, request.at("schema"));
  const json none = {{"fields", json::array()}};
  SetSpec(table, given, MemberOr(request, "partition-spec", none));
  SetOrder(table, given, MemberOr(request, "write-order", none));
  for (const auto& [name, value] : MemberOr(request, "properties", json::object()).get<Properties>())
    SetProperty(table, name, value);
  CheckNameMapping({}, table);
  return table;
}

void CheckRequirements(const TableMetadata* table, const json& requirements) {
  // By requirement, its member and that of the metadata.
  static const std::map<std::string, std::pair<const char*, const char*>> kCompared = {
      {"assert-table-uuid", {"uuid", "table-uuid"}},
      {"assert-ref-snapshot-id", {"snapshot-id", "current-snapshot-id"}},
      {"assert-last-assigned-field-id", {"last-assigned-field-id", "last-column-id"}},
      {"assert-current-schema-id", {"current-schema-id", "current-schema-id"}},
      {"assert-last-assigned-partition-id", {"last-assigned-partition-id", "last-partition-id"}},
      {"assert-default-spec-id", {"default-spec-id", "default-spec-id"}},
      {"assert-default-sort-order-id", {"default-sort-order-id", "default-sort-order-id"}}};
  const json shown = table != nullptr ? ForClients(*table) : json::object();
  for (const json& requirement : requirements.get<json::array_t>()) {
    const std::string type = requirement.at("type");
    if (type == "assert-create" && table != nullptr) Fail(ErrorKind::kConflict, "The table exists already");
    if (type == "assert-create") continue;
    if (!kCompared.contains(type)) Fail(ErrorKind::kUnsupported, "The requirement {} is not supported", type);
    const auto [theirs, ours] = kCompared.at(type);
    const json actual = requirement.value("ref", "main") == "main" ? MemberOr(shown, ours, nullptr) : json();
    if (actual != MemberOr(requirement, theirs, nullptr))
      Fail(ErrorKind::kConflict, "The table has changed: its {} is now {}", ours, actual.dump());
  }
}

ClientCommit Interpret(const TableMetadata* table, const json& updates) {
  Interpreter interpreter(table);
  for (const json& update : updates.get<json::array_t>()) interpreter.Apply(update);
  return std::move(interpreter).Finish();
}

}  // namespace mirrorlake::iceberg

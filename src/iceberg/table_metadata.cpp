#include "iceberg/table_metadata.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "base/error.h"
#include "iceberg/foreign_metadata.h"

namespace mirrorlake::iceberg {
namespace {

using nlohmann::json;

constexpr int kFormatVersion = 2;

json SortOrderToJson(const TableMetadata& table) {
  json fields = json::array();
  for (const FieldId source : table.sort_order) {
    fields.push_back(
        {{"transform", "identity"}, {"source-id", source}, {"direction", "asc"}, {"null-order", "nulls-last"}});
  }
  return {{"order-id", table.SortOrderId()}, {"fields", fields}};
}

void AddSnapshots(const TableMetadata& table, json& out) {
  for (const Snapshot& snapshot : table.snapshots) {
    out["snapshots"].push_back(snapshot);
    out["snapshot-log"].push_back({{"snapshot-id", snapshot.id}, {"timestamp-ms", snapshot.timestamp_ms}});
  }
  for (const Schema& schema : table.earlier_schemas) {
    if (std::ranges::count(table.snapshots, schema.id, &Snapshot::schema_id) > 0) out["schemas"].push_back(schema);
  }
  const Snapshot& current = table.Current();
  out["current-snapshot-id"] = current.id;
  out["refs"]["main"] = {{"snapshot-id", current.id}, {"type", "branch"}};
}

TableMetadata Parse(const json& in) {
  if (in.at("format-version") != kFormatVersion) {
    Fail(ErrorKind::kUnsupported, "Iceberg format version {} is not supported", in.at("format-version").dump());
  }
  TableMetadata table{.uuid = in.at("table-uuid"),
                      .location = in.at("location"),
                      .last_column_id = in.at("last-column-id"),
                      .last_sequence_number = in.at("last-sequence-number"),
                      .last_updated_ms = in.at("last-updated-ms"),
                      .earlier_schemas = in.at("schemas"),
                      .partitioning = in.at("partition-specs").at(0).at("fields"),
                      .properties = in.at("properties")};
  const auto schema = std::ranges::find(table.earlier_schemas, in.at("current-schema-id").get<int>(), &Schema::id);
  if (schema == table.earlier_schemas.end()) Fail(ErrorKind::kCorrupt, "its current schema is missing");
  table.schema = std::move(*schema);
  table.earlier_schemas.erase(schema);
  for (const json& field : in.at("sort-orders").at(0).at("fields")) table.sort_order.push_back(field.at("source-id"));
  table.snapshots = in.value("snapshots", std::vector<Snapshot>());
  if (in.value("current-snapshot-id", SnapshotId{}) != table.Current().id)
    Fail(ErrorKind::kCorrupt, "its current snapshot is missing");
  if (table.properties[kStatisticsStamp] != TextOf(table.Current().id)) std::erase_if(table.properties, IsStatistic);
  return table;
}

}  // namespace

void to_json(nlohmann::json& json, const Snapshot& snapshot) {
  json = {{"snapshot-id", snapshot.id},
          {"sequence-number", snapshot.sequence_number},
          {"timestamp-ms", snapshot.timestamp_ms},
          {"manifest-list", snapshot.manifest_list},
          {"summary", snapshot.summary},
          {"schema-id", snapshot.schema_id}};
  if (snapshot.parent != SnapshotId{}) json["parent-snapshot-id"] = snapshot.parent;
}

void from_json(const nlohmann::json& json, Snapshot& snapshot) {
  snapshot = {.id = json.at("snapshot-id"),
              .parent = json.value("parent-snapshot-id", SnapshotId{}),
              .sequence_number = json.value("sequence-number", std::int64_t{0}),
              .timestamp_ms = json.at("timestamp-ms"),
              .schema_id = json.value("schema-id", -1),
              .manifest_list = json.at("manifest-list"),
              .summary = json.value("summary", Properties())};
}

void to_json(nlohmann::json& json, const PartitionField& field) {
  json = {
      {"source-id", field.source}, {"field-id", field.id}, {"name", field.name}, {"transform", field.transform.Name()}};
}

void from_json(const nlohmann::json& json, PartitionField& field) {
  field = {.source = json.at("source-id"),
           .id = json.value("field-id", 0),
           .name = json.at("name"),
           .transform = Transform::Parse(json.at("transform").get<std::string>())};
}

std::string PropertyName(std::string_view kind, FieldId column) {
  return std::format("mirrorlake.column.{}.{}", static_cast<int>(column), kind);
}

std::int64_t Snapshot::Total(const std::string& what) const {
  if (id == SnapshotId{}) return 0;
  const auto entry = summary.find("total-" + what);
  std::int64_t total = -1;
  if (entry != summary.end()) std::from_chars(entry->second.data(), entry->second.data() + entry->second.size(), total);
  if (total < 0) Fail(ErrorKind::kCorrupt, "it has no total-{}", what);
  return total;
}

std::string Snapshot::RowsVersion() const {
  const auto entry = summary.find(kRowsVersionEntry);
  return entry != summary.end() ? entry->second : TextOf(id);
}

std::map<std::string, Compacted> TableMetadata::Compactions() const {
  std::map<std::string, Compacted> compactions;
  for (const Properties::value_type& property : properties) {
    const auto& [name, lists] = property;
    if (IsCompaction(property))
      compactions[name] = {lists.substr(0, lists.find(' ')), lists.substr(lists.find(' ') + 1)};
  }
  return compactions;
}

void TableMetadata::AddCompaction(const Snapshot& next) {
  properties[std::format("{}{:015}-{:010}-{}", kCompactionPrefix, next.timestamp_ms, next.sequence_number,
                         TextOf(next.id))] = std::format("{} {}", Current().ListName(), next.ListName());
  for (auto listed = Compactions(); listed.size() > kCompactionsListed; listed.erase(listed.begin()))
    properties.erase(listed.begin()->first);
}

const Snapshot& TableMetadata::Current() const {
  static const Snapshot kNone;
  return snapshots.empty() ? kNone : snapshots.back();
}

Properties TableMetadata::PropertiesOf(FieldId column) const {
  const std::string prefix = PropertyName("", column);
  Properties found;
  for (auto each = properties.lower_bound(prefix); each != properties.end() && each->first.starts_with(prefix); ++each)
    found.insert(*each);
  return found;
}

const std::string* TableMetadata::LayoutFile() const {
  const auto found = properties.find(kLayoutFileProperty);
  return found == properties.end() ? nullptr : &found->second;
}

void TableMetadata::SetColumns(std::vector<Field> columns) {
  if (std::ranges::any_of(sort_order, [&](FieldId id) { return std::ranges::count(columns, id, &Field::id) == 0; }))
    sort_order.clear();
  if (columns == schema.columns) return;
  earlier_schemas.push_back(schema);
  schema = {.id = std::ranges::max(earlier_schemas, {}, &Schema::id).id + 1, .columns = std::move(columns)};
  if (original) return;
  // A partition field may share its name only with the column that it is.
  for (const PartitionField& field : std::exchange(partitioning, {}))
    PartitionBy(schema.Column(field.source), field.transform);
}

void TableMetadata::NoteDropped(FieldId column) {
  for (const auto& [name, value] : PropertiesOf(column)) properties.erase(name);
  properties[PropertyName(kDroppedProperty, column)] = "true";
}

void TableMetadata::PartitionBy(const Field& column, Transform transform) {
  const bool is_identity = transform.kind == Transform::Kind::kIdentity;
  std::string name = is_identity ? column.name : std::format("{}_{}", column.name, transform.Function());
  std::ranges::replace_if(name, [](unsigned char c) { return c >= 0x80 || std::isalnum(c) == 0; }, '_');
  if (name.empty() || std::isdigit(name.front()) != 0) name.insert(0, 1, '_');
  const auto is_taken = [&] {
    return std::ranges::count(partitioning, name, &PartitionField::name) > 0 ||
           (!(is_identity && name == column.name) && std::ranges::count(schema.columns, name, &Field::name) > 0);
  };
  while (is_taken()) name += '_';
  partitioning.push_back({.source = column.id,
                          .id = kFirstPartitionFieldId + static_cast<int>(partitioning.size()),
                          .name = name,
                          .transform = transform});
}

std::string TableMetadata::ToJson() const {
  if (original) return Amended(*this).dump();
  json out = {{"format-version", kFormatVersion},
              {"table-uuid", uuid},
              {"location", location},
              {"last-sequence-number", last_sequence_number},
              {"last-updated-ms", last_updated_ms},
              {"last-column-id", last_column_id},
              {"schemas", json::array({schema})},
              {"current-schema-id", schema.id},
              {"partition-specs", json::array({{{"spec-id", 0}, {"fields", partitioning}}})},
              {"default-spec-id", 0},
              {"last-partition-id", partitioning.empty() ? kFirstPartitionFieldId - 1 : partitioning.back().id},
              {"sort-orders", json::array({SortOrderToJson(*this)})},
              {"default-sort-order-id", SortOrderId()},
              {"properties", properties}};
  out["properties"][kStatisticsStamp] = TextOf(Current().id);
  if (!snapshots.empty()) AddSnapshots(*this, out);
  return out.dump();
}

TableMetadata TableMetadata::FromJson(std::string_view text) {
  try {
    return Parse(json::parse(text));
  } catch (const json::exception& error) {
    throw Error(ErrorKind::kCorrupt, error.what());
  }
}

}  // namespace mirrorlake::iceberg

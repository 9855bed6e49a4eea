#include "iceberg/table_metadata.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

#include "base/error.h"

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
    json entry = {{"snapshot-id", snapshot.id},
                  {"sequence-number", snapshot.sequence_number},
                  {"timestamp-ms", snapshot.timestamp_ms},
                  {"manifest-list", snapshot.manifest_list},
                  {"summary", snapshot.summary},
                  {"schema-id", table.schema.id}};
    if (snapshot.parent != SnapshotId{}) entry["parent-snapshot-id"] = snapshot.parent;
    out["snapshots"].push_back(std::move(entry));
    out["snapshot-log"].push_back({{"snapshot-id", snapshot.id}, {"timestamp-ms", snapshot.timestamp_ms}});
  }
  const Snapshot& current = table.snapshots.back();
  out["last-sequence-number"] = current.sequence_number;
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
                      .last_updated_ms = in.at("last-updated-ms"),
                      .schema = in.at("schemas").at(0),
                      .properties = in.at("properties")};
  for (const json& field : in.at("partition-specs").at(0).at("fields")) {
    table.partitioning.push_back({.source = field.at("source-id"),
                                  .id = field.at("field-id"),
                                  .name = field.at("name"),
                                  .transform = Transform::Parse(field.at("transform").get<std::string>())});
  }
  for (const json& field : in.at("sort-orders").at(0).at("fields")) table.sort_order.push_back(field.at("source-id"));
  for (const json& snapshot : in.value("snapshots", json::array())) {
    table.snapshots.push_back({.id = snapshot.at("snapshot-id"),
                               .parent = snapshot.value("parent-snapshot-id", SnapshotId{}),
                               .sequence_number = snapshot.at("sequence-number"),
                               .timestamp_ms = snapshot.at("timestamp-ms"),
                               .manifest_list = snapshot.at("manifest-list"),
                               .summary = snapshot.at("summary")});
  }
  const SnapshotId last = table.snapshots.empty() ? SnapshotId{} : table.snapshots.back().id;
  if (in.value("current-snapshot-id", SnapshotId{}) != last)
    Fail(ErrorKind::kCorrupt, "its current snapshot is missing");
  return table;
}

}  // namespace

void to_json(nlohmann::json& json, const PartitionField& field) {
  json = {
      {"source-id", field.source}, {"field-id", field.id}, {"name", field.name}, {"transform", field.transform.Name()}};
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
  json out = {{"format-version", kFormatVersion},
              {"table-uuid", uuid},
              {"location", location},
              {"last-sequence-number", 0},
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

#include "iceberg/foreign_metadata.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/digest.h"
#include "base/error.h"

namespace mirrorlake::iceberg {
namespace {

using nlohmann::json;

const json& WithId(const json& items, const char* field, const json& id) {
  const auto found = std::ranges::find_if(items, [&](const json& each) { return each.value(field, json(0)) == id; });
  if (found == items.end()) Fail(ErrorKind::kInvalid, "it has nothing with the {} {}", field, id.dump());
  return *found;
}

void ReadSnapshot(const json& in, const std::string& wanted, TableMetadata& table) {
  const json current = in.value("current-snapshot-id", json(-1));
  const json id = wanted.empty() ? current : json::parse(wanted, nullptr, /*allow_exceptions=*/false);
  if (id == -1) return;
  const json snapshots = in.value("snapshots", json::array());
  const json& snapshot = WithId(snapshots, "snapshot-id", id);
  if (!snapshot.contains("manifest-list"))
    Fail(ErrorKind::kUnsupported, "its snapshot has no manifest list, which only the earliest writers left out");
  table.snapshots = {snapshot};
  const auto then = std::ranges::find(table.earlier_schemas, table.Current().schema_id, &Schema::id);
  if (id != current && then != table.earlier_schemas.end()) std::swap(table.schema, *then);
}

NameMapping MappingOf(const json& in) {
  NameMapping mapping{in.value("names", std::vector<std::string>()), in.value("field-id", FieldId{})};
  for (const json& field : in.value("fields", json::array())) mapping.fields.push_back(MappingOf(field));
  return mapping;
}

}  // namespace

void DropNulls(json& value) {
  if (value.is_object())
    std::erase_if(value.get_ref<json::object_t&>(), [](const auto& each) { return each.second.is_null(); });
  if (value.is_structured()) std::ranges::for_each(value, DropNulls);
}

std::vector<PartitionField> SpecOf(const json& fields) {
  std::vector<PartitionField> spec = fields;
  for (int id = kFirstPartitionFieldId; PartitionField& field : spec) {
    if (field.id == 0) field.id = id++;
  }
  return spec;
}

TableMetadata ParseForeign(std::string_view text, const std::string& snapshot) {
  json in = json::parse(text);
  DropNulls(in);
  if (const json& version = in.at("format-version"); version != 1 && version != 2) {
    Fail(ErrorKind::kUnsupported,
         "Iceberg format version {} is not supported, with its deletion vectors, defaults and new types; 1 and 2 are",
         version.dump());
  }
  TableMetadata table{.uuid = in.value("table-uuid", Digest::Of(in.at("location").get<std::string>()).Hex()),
                      .location = in.at("location"),
                      .last_column_id = in.at("last-column-id"),
                      .last_sequence_number = in.value("last-sequence-number", std::int64_t{0}),
                      .last_updated_ms = in.at("last-updated-ms"),
                      .properties = in.value("properties", Properties()),
                      .is_foreign = true,
                      .spec_id = in.value("default-spec-id", 0)};
  table.location.erase(table.location.find_last_not_of('/') + 1);
  const json schemas = in.contains("schemas") ? in.at("schemas") : json::array({in.at("schema")});
  table.schema = WithId(schemas, "schema-id", in.value("current-schema-id", schemas.at(0).value("schema-id", 0)));
  table.earlier_schemas = schemas.get<std::vector<Schema>>();
  table.partitioning =
      SpecOf(in.contains("partition-specs") ? WithId(in.at("partition-specs"), "spec-id", table.spec_id).at("fields")
                                            : in.at("partition-spec"));
  ReadSnapshot(in, snapshot, table);
  if (table.properties[kStatisticsStamp] != TextOf(table.Current().id)) std::erase_if(table.properties, IsStatistic);
  table.original = std::make_shared<const json>(std::move(in));
  return table;
}

json Amended(const TableMetadata& table) {
  json out = *table.original;
  out.update({{"last-sequence-number", table.last_sequence_number},
              {"last-updated-ms", table.last_updated_ms},
              {"last-column-id", table.last_column_id},
              {"current-schema-id", table.schema.id},
              {"properties", table.properties}});
  const Snapshot& current = table.Current();
  out["properties"][kStatisticsStamp] = TextOf(current.id);
  const auto lacks = [&](const char* items, const char* field, const json& id) {
    return std::ranges::none_of(out[items], [&](const json& each) { return each.at(field) == id; });
  };
  if (lacks("schemas", "schema-id", table.schema.id)) out["schemas"].push_back(table.schema);
  if (table.snapshots.empty() || !lacks("snapshots", "snapshot-id", current.id)) return out;
  out["snapshots"].push_back(current);
  out["snapshot-log"].push_back({{"snapshot-id", current.id}, {"timestamp-ms", current.timestamp_ms}});
  out["current-snapshot-id"] = current.id;
  out["refs"]["main"].update({{"snapshot-id", current.id}, {"type", "branch"}});
  return out;
}

NameMapping NameMapping::Of(const TableMetadata& table) {
  const auto property = table.properties.find(kNameMappingProperty);
  if (property == table.properties.end()) return {};
  json fields = json::parse(property->second);
  DropNulls(fields);
  return MappingOf({{"fields", fields}});
}

const NameMapping* NameMapping::Find(const std::string& name) const {
  const auto found =
      std::ranges::find_if(fields, [&](const NameMapping& each) { return std::ranges::count(each.names, name) > 0; });
  return found != fields.end() ? &*found : nullptr;
}

}  // namespace mirrorlake::iceberg

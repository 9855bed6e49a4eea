#include "iceberg/manifest.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/overloaded.h"
#include "base/text.h"
#include "iceberg/avro.h"
#include "iceberg/foreign_metadata.h"
#include "iceberg/values.h"

// Field ids are those of the specification's sections "Manifests" and "Manifest Lists"; the two schemas name them.
namespace mirrorlake::iceberg {
namespace {

using avro::Array;
using avro::Datum;
using avro::Record;
using nlohmann::json;

enum Status : std::uint8_t { kExisting, kAdded, kDeleted };

json Required(int id, std::string_view name, json type) {
  return {{"name", name}, {"field-id", id}, {"type", std::move(type)}};
}

json Optional(int id, std::string_view name, json type) {
  json field = Required(id, name, json::array({"null", std::move(type)}));
  field["default"] = nullptr;
  return field;
}

json RecordType(std::string_view name, std::vector<json> fields) {
  return {{"type", "record"}, {"name", name}, {"fields", std::move(fields)}};
}

/// A map from column id to one metric. Its value's id follows its key's.
struct MetricMap {
  int id;
  int key_id;
  std::string_view name;

  json Schema(std::string_view value_type) const {
    const json pair = RecordType(std::format("k{}_v{}", key_id, key_id + 1),
                                 {Required(key_id, "key", "int"), Required(key_id + 1, "value", value_type)});
    return Optional(id, name, {{"type", "array"}, {"logicalType", "map"}, {"items", pair}});
  }

  template <class Metric>
  avro::Member Write(const DataFile& file, const Metric& metric) const {
    Array pairs;
    for (const auto& [field, metrics] : file.metrics) {
      Datum value = metric(field, metrics);
      if (value.IsNull()) continue;
      pairs.push_back({Record{{key_id, {static_cast<std::int64_t>(field)}}, {key_id + 1, std::move(value)}}});
    }
    return {id, {std::move(pairs)}};
  }

  template <class Visit>
  void Read(const Datum& file, const iceberg::Schema& schema, const Visit& visit) const {
    for (const Datum& pair : file.Field(id).Items()) {
      // Other engines also count within nested columns.
      const Field* column = schema.Find(static_cast<FieldId>(pair.Field(key_id).Integer()));
      if (column != nullptr && !column->type.IsNested()) visit(*column, pair.Field(key_id + 1));
    }
  }
};

constexpr MetricMap kValueCounts{.id = 109, .key_id = 119, .name = "value_counts"};
constexpr MetricMap kNullCounts{.id = 110, .key_id = 121, .name = "null_value_counts"};
constexpr MetricMap kNanCounts{.id = 137, .key_id = 138, .name = "nan_value_counts"};
constexpr MetricMap kLowerBounds{.id = 125, .key_id = 126, .name = "lower_bounds"};
constexpr MetricMap kUpperBounds{.id = 128, .key_id = 129, .name = "upper_bounds"};

std::size_t DecimalBytes(const Type& type) { return ToBigEndian(PowerOfTen(type.width) - 1).size(); }

json PartitionType(const Type& type, int id) {
  const auto fixed = [&](std::size_t size) {
    return json{{"type", "fixed"}, {"name", std::format("fixed_{}", id)}, {"size", size}};
  };
  json out;
  switch (type.kind) {
    case TypeKind::kDate: return {{"type", "int"}, {"logicalType", "date"}};
    case TypeKind::kTime: return {{"type", "long"}, {"logicalType", "time-micros"}};
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampTz:
      return {{"type", "long"},
              {"logicalType", "timestamp-micros"},
              {"adjust-to-utc", type.kind == TypeKind::kTimestampTz}};
    case TypeKind::kBinary: return "bytes";
    case TypeKind::kFixed: return fixed(static_cast<std::size_t>(type.width));
    case TypeKind::kUuid:
      out = fixed(16);
      out["logicalType"] = "uuid";
      return out;
    case TypeKind::kDecimal:
      out = fixed(DecimalBytes(type));
      out.update({{"logicalType", "decimal"}, {"precision", type.width}, {"scale", type.scale}});
      return out;
    default: return type.Name();
  }
}

json EntrySchema(const TableMetadata& table) {
  std::vector<json> partition;
  partition.reserve(table.partitioning.size());
  for (const PartitionField& field : table.partitioning) {
    partition.push_back(Optional(field.id, field.name, PartitionType(table.TypeOf(field), field.id)));
  }
  const json file = RecordType(
      "r2",
      {Required(134, "content", "int"), Required(100, "file_path", "string"), Required(101, "file_format", "string"),
       Required(102, "partition", RecordType("r102", partition)), Required(103, "record_count", "long"),
       Required(104, "file_size_in_bytes", "long"), kValueCounts.Schema("long"), kNullCounts.Schema("long"),
       kNanCounts.Schema("long"), kLowerBounds.Schema("bytes"), kUpperBounds.Schema("bytes"),
       Optional(140, "sort_order_id", "int"), Optional(143, "referenced_data_file", "string")});
  return RecordType("manifest_entry", {Required(0, "status", "int"), Optional(1, "snapshot_id", "long"),
                                       Optional(3, "sequence_number", "long"),
                                       Optional(4, "file_sequence_number", "long"), Required(2, "data_file", file)});
}

json ListSchema() {
  const json summary =
      RecordType("r508", {Required(509, "contains_null", "boolean"), Optional(518, "contains_nan", "boolean"),
                          Optional(510, "lower_bound", "bytes"), Optional(511, "upper_bound", "bytes")});
  return RecordType("manifest_file",
                    {Required(500, "manifest_path", "string"), Required(501, "manifest_length", "long"),
                     Required(502, "partition_spec_id", "int"), Required(517, "content", "int"),
                     Required(515, "sequence_number", "long"), Required(516, "min_sequence_number", "long"),
                     Required(503, "added_snapshot_id", "long"), Required(504, "added_files_count", "int"),
                     Required(505, "existing_files_count", "int"), Required(506, "deleted_files_count", "int"),
                     Required(512, "added_rows_count", "long"), Required(513, "existing_rows_count", "long"),
                     Required(514, "deleted_rows_count", "long"),
                     Optional(507, "partitions", {{"type", "array"}, {"element-id", 508}, {"items", summary}})});
}

template <class T>
Datum Number(T value) {
  return {static_cast<std::int64_t>(value)};
}

template <class T>
Datum OrNull(const std::optional<T>& value) {
  return value ? Datum{*value} : Datum{};
}

Datum PartitionValue(const Type& type, const std::optional<Scalar>& value) {
  if (!value) return {};
  if (type.kind == TypeKind::kDecimal) {
    std::string bytes = ToBigEndian(std::get<Int128>(*value), DecimalBytes(type));
    if (DecodeValue(type, bytes) != value)
      Fail(ErrorKind::kInvalid, "A truncated decimal has more digits than its column, so it cannot name a partition");
    return {std::move(bytes)};
  }
  return std::visit(
      Overloaded{[](Int128 number) { return Number(number); }, [](const auto& same) { return Datum{same}; }}, *value);
}

std::optional<Scalar> PartitionValue(const Type& type, const Datum& datum) {
  if (datum.IsNull()) return std::nullopt;
  if (const auto* real = std::get_if<double>(&datum.value)) return *real;
  if (const auto* bytes = std::get_if<std::string>(&datum.value)) return DecodeValue(type, *bytes);
  return Int128{datum.Integer()};
}

const Schema& SchemaOf(const TableMetadata& table, const DataFile& file) {
  return file.IsDeletes() ? DeleteFileSchema() : table.schema;
}

Datum ToDatum(const TableMetadata& table, const DataFile& file) {
  Record partition;
  for (std::size_t i = 0; i < table.partitioning.size(); ++i) {
    const PartitionField& field = table.partitioning[i];
    partition.emplace_back(field.id, PartitionValue(table.TypeOf(field), file.partition[i]));
  }
  const auto bound = [&](FieldId field, const std::optional<Scalar>& value) {
    const Field* column = SchemaOf(table, file).Find(field);
    return value && column != nullptr ? Datum{EncodeValue(column->type, *value)} : Datum{};
  };
  return {Record{{134, Number(file.IsDeletes())},
                 {100, {file.path}},
                 {101, {"PARQUET"}},
                 {102, {std::move(partition)}},
                 {103, {file.rows}},
                 {104, {file.bytes}},
                 kValueCounts.Write(file, [&](FieldId, const ColumnMetrics&) { return Datum{file.rows}; }),
                 kNullCounts.Write(file, [](FieldId, const ColumnMetrics& m) { return OrNull(m.null_count); }),
                 kNanCounts.Write(file, [](FieldId, const ColumnMetrics& m) { return OrNull(m.nan_count); }),
                 kLowerBounds.Write(file, [&](FieldId id, const ColumnMetrics& m) { return bound(id, m.lower); }),
                 kUpperBounds.Write(file, [&](FieldId id, const ColumnMetrics& m) { return bound(id, m.upper); }),
                 {140, file.IsDeletes() ? Datum{} : Number(table.SortOrderId())},
                 {143, file.IsDeletes() ? Datum{file.deletes_from} : Datum{}}}};
}

std::int64_t OrZero(const Datum& number) { return number.IsNull() ? 0 : number.Integer(); }

void ReadMetrics(const Schema& schema, const Datum& datum, DataFile& file) {
  auto& metrics = file.metrics;
  kNullCounts.Read(datum, schema, [&](const Field& f, const Datum& d) { metrics[f.id].null_count = d.Integer(); });
  kNanCounts.Read(datum, schema, [&](const Field& f, const Datum& d) { metrics[f.id].nan_count = d.Integer(); });
  kLowerBounds.Read(datum, schema,
                    [&](const Field& f, const Datum& d) { metrics[f.id].lower = DecodeValue(f.type, d.Bytes()); });
  kUpperBounds.Read(datum, schema,
                    [&](const Field& f, const Datum& d) { metrics[f.id].upper = DecodeValue(f.type, d.Bytes()); });
}

DataFile ToDataFile(const TableMetadata& table, const Datum& datum) {
  DataFile file;
  file.path = datum.Field(100).Bytes();
  file.rows = datum.Field(103).Integer();
  file.bytes = datum.Field(104).Integer();
  file.content = static_cast<DataFile::Content>(OrZero(datum.Field(134)));
  if (const std::string& format = datum.Field(101).Bytes(); !EqualsIgnoringCase(format, "parquet"))
    Fail(ErrorKind::kUnsupported, "it lists a file in the format {}, and only Parquet is supported", format);
  for (const Datum& id : datum.Field(135).Items()) file.equality_ids.push_back(static_cast<FieldId>(id.Integer()));
  for (const PartitionField& field : table.partitioning) {
    // A column that is gone or nested is of no use for pruning, and its values need only compare.
    const Type type = table.schema.Find(field.source) != nullptr ? table.TypeOf(field) : Type{TypeKind::kBinary};
    file.partition.push_back(PartitionValue(type, datum.Field(102).Field(field.id)));
  }
  ReadMetrics(SchemaOf(table, file), datum, file);
  if (file.content != DataFile::Content::kPositionDeletes) return file;
  const ColumnMetrics& paths = file.MetricsOf(DeleteFileSchema().columns[0].id);
  if (paths.lower && paths.lower == paths.upper) file.deletes_from = std::get<std::string>(*paths.lower);
  if (!datum.Field(143).IsNull()) file.deletes_from = datum.Field(143).Bytes();
  return file;
}

PartitionSummary Summarize(const Type& type, const std::vector<DataFile>& files, std::size_t field) {
  PartitionSummary summary;
  std::vector<Scalar> values;
  for (const DataFile& file : files) {
    const std::optional<Scalar>& value = file.partition[field];
    if (!value) {
      summary.contains_null = true;
    } else if (type.IsFloating() && std::isnan(std::get<double>(*value))) {
      summary.contains_nan = true;
    } else {
      values.push_back(*value);
    }
  }
  if (values.empty()) return summary;
  summary.lower = EncodeValue(type, std::ranges::min(values));
  summary.upper = EncodeValue(type, std::ranges::max(values));
  return summary;
}

}  // namespace

const Schema& DeleteFileSchema() {
  static const Schema kSchema{
      .columns = {
          {.id = FieldId{2147483546}, .name = "file_path", .type = {.kind = TypeKind::kString}, .required = true},
          {.id = FieldId{2147483545}, .name = "pos", .type = {.kind = TypeKind::kLong}, .required = true}}};
  return kSchema;
}

std::string WriteManifest(const TableMetadata& table, const Snapshot& snapshot, const std::vector<DataFile>& files,
                          const std::vector<DataFile>& removed, ManifestFile& entry) {
  entry.snapshot = snapshot.id;
  entry.spec_id = table.spec_id;
  entry.sequence_number = entry.min_sequence_number = snapshot.sequence_number;
  std::vector<Datum> records;
  const auto add = [&](const DataFile& file, Status status) {
    // New entries inherit their sequence numbers from the manifest list; old ones must spell theirs out.
    const Datum sequence_number = status == kAdded ? Datum{} : Datum{file.sequence_number};
    records.push_back({Record{{0, Number(status)},
                              {1, Number(status == kExisting ? file.snapshot : snapshot.id)},
                              {3, sequence_number},
                              {4, sequence_number},
                              {2, ToDatum(table, file)}}});
  };
  for (const DataFile& file : removed) {
    add(file, kDeleted);
    entry.removed_files += 1;
    entry.removed_rows += file.rows;
  }
  for (const DataFile& file : files) {
    const bool is_new = file.snapshot == snapshot.id;
    add(file, is_new ? kAdded : kExisting);
    (is_new ? entry.added_files : entry.existing_files) += 1;
    (is_new ? entry.added_rows : entry.existing_rows) += file.rows;
    if (!is_new) entry.min_sequence_number = std::min(entry.min_sequence_number, file.sequence_number);
  }
  for (std::size_t i = 0; i < table.partitioning.size(); ++i) {
    entry.partitions.push_back(Summarize(table.TypeOf(table.partitioning[i]), files, i));
  }
  std::string bytes = avro::Write(EntrySchema(table),
                                  {{"schema", json(table.schema).dump()},
                                   {"schema-id", std::to_string(table.schema.id)},
                                   {"partition-spec", json(table.partitioning).dump()},
                                   {"partition-spec-id", std::to_string(table.spec_id)},
                                   {"format-version", "2"},
                                   {"content", entry.has_deletes ? "deletes" : "data"}},
                                  records);
  entry.bytes = std::ssize(bytes);
  return bytes;
}

std::vector<DataFile> ReadManifest(const ManifestFile& entry, std::string_view bytes) {
  avro::Header header = avro::ReadHeader(bytes);
  const TableMetadata table{.schema = json::parse(header["schema"]),
                            .partitioning = SpecOf(json::parse(header["partition-spec"]))};
  const auto spec = std::make_shared<const PartitionSpec>(table.partitioning);
  std::vector<DataFile> files;
  avro::Read(bytes, [&](const Datum& record) {
    if (record.Field(0).Integer() == kDeleted) return;
    DataFile& file = files.emplace_back(ToDataFile(table, record.Field(2)));
    file.spec_id = entry.spec_id;
    file.spec = spec;
    file.snapshot = record.Field(1).IsNull() ? entry.snapshot : SnapshotId{record.Field(1).Integer()};
    file.sequence_number = record.Field(3).IsNull() ? entry.sequence_number : record.Field(3).Integer();
  });
  // Avro has no end marker, so a file that is cut between two blocks still parses.
  if (entry.has_counts && std::ssize(files) != entry.files()) {
    Fail(ErrorKind::kCorrupt, "it lists {} data files instead of {}", files.size(), entry.files());
  }
  return files;
}

std::string WriteManifestList(const Snapshot& snapshot, const std::vector<ManifestFile>& manifests) {
  std::vector<Datum> records;
  for (const ManifestFile& manifest : manifests) {
    Array partitions;
    for (const PartitionSummary& summary : manifest.partitions) {
      partitions.push_back({Record{{509, Number(summary.contains_null)},
                                   {518, Number(summary.contains_nan)},
                                   {510, OrNull(summary.lower)},
                                   {511, OrNull(summary.upper)}}});
    }
    records.push_back({Record{{500, {manifest.path}},
                              {501, {manifest.bytes}},
                              {502, Number(manifest.spec_id)},
                              {517, Number(manifest.has_deletes)},
                              {515, {manifest.sequence_number}},
                              {516, {manifest.min_sequence_number}},
                              {503, Number(manifest.snapshot)},
                              {504, {manifest.added_files}},
                              {505, {manifest.existing_files}},
                              {506, {manifest.removed_files}},
                              {512, {manifest.added_rows}},
                              {513, {manifest.existing_rows}},
                              {514, {manifest.removed_rows}},
                              {507, {std::move(partitions)}}}});
  }
  return avro::Write(ListSchema(),
                     {{"snapshot-id", TextOf(snapshot.id)},
                      {"parent-snapshot-id", snapshot.parent == SnapshotId{} ? "null" : TextOf(snapshot.parent)},
                      {"sequence-number", std::to_string(snapshot.sequence_number)},
                      {"format-version", "2"}},
                     records);
}

std::vector<ManifestFile> ReadManifestList(std::string_view bytes) {
  const auto bound = [](const Datum& datum) { return datum.IsNull() ? std::nullopt : std::optional(datum.Bytes()); };
  std::vector<ManifestFile> manifests;
  avro::Read(bytes, [&](const Datum& record) {
    manifests.push_back({.path = record.Field(500).Bytes(),
                         .bytes = record.Field(501).Integer(),
                         .has_deletes = OrZero(record.Field(517)) != 0,
                         .snapshot = SnapshotId{OrZero(record.Field(503))},
                         .sequence_number = OrZero(record.Field(515)),
                         .min_sequence_number = OrZero(record.Field(516)),
                         .added_files = OrZero(record.Field(504)),
                         .existing_files = OrZero(record.Field(505)),
                         .removed_files = OrZero(record.Field(506)),
                         .added_rows = OrZero(record.Field(512)),
                         .existing_rows = OrZero(record.Field(513)),
                         .removed_rows = OrZero(record.Field(514)),
                         .spec_id = static_cast<int>(record.Field(502).Integer()),
                         .has_counts = !record.Field(504).IsNull() && !record.Field(512).IsNull()});
    for (const Datum& summary : record.Field(507).Items()) {
      manifests.back().partitions.push_back(
          {.contains_null = summary.Field(509).Integer() != 0,
           .contains_nan = summary.Field(518).IsNull() || summary.Field(518).Integer() != 0,
           .lower = bound(summary.Field(510)),
           .upper = bound(summary.Field(511))});
    }
  });
  return manifests;
}

std::string DataFile::PartitionKey() const {
  std::string key = std::to_string(spec_id);
  for (const std::optional<Scalar>& value : partition) {
    const std::string text = value ? std::visit([](const auto& each) { return std::format("={}", each); }, *value) : "";
    key += std::format(" {}:{}", text.size(), text);
  }
  return key;
}

}  // namespace mirrorlake::iceberg

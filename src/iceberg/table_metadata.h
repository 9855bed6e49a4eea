#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/schema.h"
#include "iceberg/transform.h"

namespace mirrorlake::iceberg {

enum class SnapshotId : std::int64_t {};

using Properties = std::map<std::string, std::string>;

inline constexpr int kFirstPartitionFieldId = 1000;

struct PartitionField {
  FieldId source{};
  int id = kFirstPartitionFieldId;
  std::string name;
  Transform transform;
};

struct Snapshot {
  SnapshotId id{};
  SnapshotId parent{};  ///< Zero if there is none.
  std::int64_t sequence_number = 0;
  std::int64_t timestamp_ms = 0;
  std::string manifest_list;
  Properties summary;
};

/// A format version 2 `metadata.json`, as far as our own tables use it: one schema, spec and sort order.
struct TableMetadata {
  std::string uuid;
  std::string location;
  int last_column_id = 0;
  std::int64_t last_updated_ms = 0;
  Schema schema;
  std::vector<PartitionField> partitioning;
  std::vector<FieldId> sort_order;  ///< Ascending, with NULLs last.
  Properties properties;
  std::vector<Snapshot> snapshots;  ///< The current one is the last.

  int SortOrderId() const { return sort_order.empty() ? 0 : 1; }
  /// The type of a partition field's values.
  Type TypeOf(const PartitionField& field) const {
    return field.transform.ResultType(schema.Column(field.source).type);
  }

  /// Adds a partition field, with a name that is legal in Avro and clashes with no other.
  void PartitionBy(const Field& column, Transform transform);

  std::string ToJson() const;
  static TableMetadata FromJson(std::string_view text);
};

void to_json(nlohmann::json& json, const PartitionField& field);

}  // namespace mirrorlake::iceberg

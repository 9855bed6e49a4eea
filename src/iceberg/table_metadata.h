#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/schema.h"
#include "iceberg/transform.h"

namespace mirrorlake::iceberg {

enum class SnapshotId : std::int64_t {};

using Properties = std::map<std::string, std::string>;

inline constexpr int kFirstPartitionFieldId = 1000;

inline constexpr const char* kCodecProperty = "write.parquet.compression-codec";
inline constexpr const char* kNameMappingProperty = "schema.name-mapping.default";

// Our own table properties and summary entries; see docs/storage.md.

inline constexpr std::string_view kOwnPrefix = "mirrorlake.";

/// Of the properties that describe the rows of one snapshot. They are dropped once another engine has made a new one.
inline constexpr std::string_view kStatisticsPrefix = "mirrorlake.statistics.";
/// Of a column whose Iceberg type does not imply its own.
inline constexpr std::string_view kTypeProperty = "type";
/// All that is left of a column that was dropped.
inline constexpr std::string_view kDroppedProperty = "dropped";
/// Of one property for each rollback, whose value is the sequence number that it went back to.
inline constexpr std::string_view kRollbackPrefix = "mirrorlake.rollback.";
/// Of the properties of a learned layout: the name of its file, and the share of rows that its workload scanned then.
inline constexpr std::string_view kLayoutPrefix = "mirrorlake.layout.";
inline const std::string kLayoutFileProperty = std::string(kLayoutPrefix) + "file";
inline const std::string kLayoutShareProperty = std::string(kLayoutPrefix) + "share-scanned";
/// Of one property for each of the latest compactions. They sort by time.
inline constexpr std::string_view kCompactionPrefix = "mirrorlake.compaction.";
inline constexpr std::size_t kCompactionsListed = 16;
/// In a materialization, before the data version of each table that it is made from. The value is that version's file,
/// or for plain files a digest of each.
inline constexpr std::string_view kInputPrefix = "mirrorlake.input.";
inline constexpr const char* kRowsVersionEntry = "mirrorlake.rows-of";

inline const std::string kStatisticsStamp = std::string(kStatisticsPrefix) + "snapshot";

inline std::string TextOf(SnapshotId id) { return std::to_string(static_cast<std::int64_t>(id)); }
inline bool IsStatistic(const Properties::value_type& property) {
  return property.first.starts_with(kStatisticsPrefix);
}
inline bool IsOfLayout(const Properties::value_type& property) { return property.first.starts_with(kLayoutPrefix); }
inline bool IsCompaction(const Properties::value_type& property) {
  return property.first.starts_with(kCompactionPrefix);
}
inline bool IsInput(const Properties::value_type& property) { return property.first.starts_with(kInputPrefix); }
/// Of what Iceberg has no place for in a column's definition.
std::string PropertyName(std::string_view kind, FieldId column);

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
  int schema_id = 0;
  std::string manifest_list;
  Properties summary;

  /// A number of the summary, such as that of `records`. Throws `kCorrupt` if it is missing.
  std::int64_t Total(const std::string& what) const;
  /// The id of the last snapshot, up to this one, that changed rows.
  std::string RowsVersion() const;
  /// The file name of the manifest list.
  std::string ListName() const { return manifest_list.substr(manifest_list.rfind('/') + 1); }
};

/// The names of two manifest lists whose files hold the same rows.
struct Compacted {
  std::string before;
  std::string after;
};

/// A `metadata.json`, as far as our own tables use it: one spec and one sort order.
struct TableMetadata {
  std::string uuid;
  std::string location;
  int last_column_id = 0;
  std::int64_t last_sequence_number = 0;
  std::int64_t last_updated_ms = 0;
  Schema schema;
  std::vector<Schema> earlier_schemas;  ///< Only those that snapshots name are written.
  std::vector<PartitionField> partitioning;
  std::vector<FieldId> sort_order;  ///< Ascending, with NULLs last.
  Properties properties;
  std::vector<Snapshot> snapshots;  ///< The current one is the last.
  /// It lies outside the lake, where other engines write to it too.
  bool is_foreign = false;
  int spec_id = 0;
  /// Of a foreign table, all that its file had. Its next version keeps what is not known here.
  std::shared_ptr<const nlohmann::json> original;

  /// Before the first, a snapshot of no rows whose id is zero.
  const Snapshot& Current() const;
  /// Those named by `PropertyName`.
  Properties PropertiesOf(FieldId column) const;
  /// The name of the learned layout's file, or null.
  const std::string* LayoutFile() const;
  /// By their properties' names.
  std::map<std::string, Compacted> Compactions() const;
  bool HasLayout() const { return !partitioning.empty() || !sort_order.empty() || LayoutFile() != nullptr; }
  int SortOrderId() const { return sort_order.empty() ? 0 : 1; }
  /// The type of a partition field's values.
  Type TypeOf(const PartitionField& field) const {
    return field.transform.ResultType(schema.Column(field.source).type);
  }

  /// Makes a new schema current, if these differ from the current one's. A sort order goes with any of its columns.
  void SetColumns(std::vector<Field> columns);
  void NoteDropped(FieldId column);
  /// Notes that `next` only stores the current snapshot's rows in another way.
  void AddCompaction(const Snapshot& next);
  /// Adds a partition field, with a name that is legal in Avro and clashes with no other.
  void PartitionBy(const Field& column, Transform transform);

  std::string ToJson() const;
  static TableMetadata FromJson(std::string_view text);
};

void to_json(nlohmann::json& json, const Snapshot& snapshot);
void from_json(const nlohmann::json& json, Snapshot& snapshot);

void to_json(nlohmann::json& json, const PartitionField& field);
void from_json(const nlohmann::json& json, PartitionField& field);

}  // namespace mirrorlake::iceberg

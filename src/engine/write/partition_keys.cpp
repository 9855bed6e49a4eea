#include "engine/write/partition_keys.h"

#include <bit>

#include "engine/common/scalars.h"

namespace mirrorlake::engine {
namespace {

using iceberg::TypeKind;

int64_t BitsOf(double real) {
  return std::bit_cast<int64_t>(std::isnan(real) ? std::numeric_limits<double>::quiet_NaN() : real);
}

}  // namespace

LogicalType PartitionKeyType(const iceberg::TableMetadata& table, const iceberg::PartitionField& field) {
  const TypeKind kind = table.TypeOf(field).kind;
  if (kind == TypeKind::kDecimal) return LogicalType::HUGEINT;
  return kind >= TypeKind::kString ? LogicalType::BLOB : LogicalType::BIGINT;
}

void ComputePartitionKeys(const iceberg::TableMetadata& table, const iceberg::PartitionField& field, Vector& stored,
                          idx_t count, Vector& keys) {
  const iceberg::Type& type = table.schema.Column(field.source).type;
  UnifiedVectorFormat format;
  stored.ToUnifiedFormat(count, format);
  for (idx_t row = 0; row < count; ++row) {
    const idx_t index = format.sel->get_index(row);
    if (!format.validity.RowIsValid(index) || field.transform.kind == iceberg::Transform::Kind::kVoid) {
      FlatVector::SetNull(keys, row, true);
      continue;
    }
    const Scalar key = field.transform.Apply(type, ScalarAt(stored.GetType(), format.data, index));
    if (const auto* bytes = std::get_if<std::string>(&key)) {
      FlatVector::GetData<string_t>(keys)[row] = StringVector::AddStringOrBlob(keys, *bytes);
    } else if (const auto* real = std::get_if<double>(&key)) {
      FlatVector::GetData<int64_t>(keys)[row] = BitsOf(*real);
    } else {
      WithIntegerType(keys.GetType().InternalType(), [&]<class T>(T) {
        Store(static_cast<T>(std::get<Int128>(key)), FlatVector::GetData(keys) + (row * sizeof(T)));
      });
    }
  }
}

iceberg::Partition PartitionOf(const iceberg::TableMetadata& table, DataChunk& chunk, idx_t row) {
  iceberg::Partition partition;
  idx_t column = chunk.ColumnCount() - table.partitioning.size();
  for (const iceberg::PartitionField& field : table.partitioning) {
    Vector& keys = chunk.data[column++];
    if (FlatVector::IsNull(keys, row)) {
      partition.emplace_back();
    } else if (table.TypeOf(field).IsFloating()) {
      partition.emplace_back(std::bit_cast<double>(FlatVector::GetData<int64_t>(keys)[row]));
    } else {
      partition.emplace_back(ScalarAt(keys.GetType(), FlatVector::GetData(keys), row));
    }
  }
  return partition;
}

bool IsSamePartition(const iceberg::Partition& left, const iceberg::Partition& right) {
  return std::ranges::equal(left, right, [](const std::optional<Scalar>& one, const std::optional<Scalar>& other) {
    if (!one || !other || !std::holds_alternative<double>(*one)) return one == other;
    return BitsOf(std::get<double>(*one)) == BitsOf(std::get<double>(*other));
  });
}

}  // namespace mirrorlake::engine

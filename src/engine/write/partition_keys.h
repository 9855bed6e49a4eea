#pragma once

#include "engine/table/lake_table.h"

/// A row's partition travels through the sort as one extra column for each partition field.
namespace mirrorlake::engine {

LogicalType PartitionKeyType(const iceberg::TableMetadata& table, const iceberg::PartitionField& field);

/// Fills `keys`, which is flat, from the stored values of the field's column.
void ComputePartitionKeys(const iceberg::TableMetadata& table, const iceberg::PartitionField& field, Vector& stored,
                          idx_t count, Vector& keys);

/// The partition of a row whose keys are the last columns of a flat chunk.
iceberg::Partition PartitionOf(const iceberg::TableMetadata& table, DataChunk& chunk, idx_t row);

/// As `==`, but NaN equals itself and the two zeros differ.
bool IsSamePartition(const iceberg::Partition& left, const iceberg::Partition& right);

}  // namespace mirrorlake::engine

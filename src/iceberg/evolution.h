#pragma once

#include "iceberg/table_metadata.h"

namespace mirrorlake::iceberg {

/// Gives a table, which may have none yet, the columns that another engine asks for. It refuses those that the table's
/// files might not fit, or that we could not write.
void Evolve(TableMetadata& table, std::vector<Field> columns);

/// Files without field ids are read by it, so it must go on finding the fields that stay under the names that they had.
void CheckNameMapping(const TableMetadata& before, const TableMetadata& after);

/// Whether they put each row in the same partition.
bool IsSameSpec(const std::vector<PartitionField>& left, const std::vector<PartitionField>& right);

}  // namespace mirrorlake::iceberg

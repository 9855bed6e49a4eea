#pragma once

#include "iceberg/table_metadata.h"

namespace mirrorlake::iceberg {

/// Gives a table, which may have none yet, the columns that another engine asks for. It refuses those that the table's
/// files might not fit, or that we could not write.
void Evolve(TableMetadata& table, std::vector<Field> columns);

/// Whether they put each row in the same partition.
bool IsSameSpec(const std::vector<PartitionField>& left, const std::vector<PartitionField>& right);

}  // namespace mirrorlake::iceberg

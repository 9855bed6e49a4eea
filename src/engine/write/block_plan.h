#pragma once

#include "engine/write/write_layout.h"

namespace mirrorlake::engine {

struct PlannedBlock {
  idx_t rows = 0;
  iceberg::Partition partition;
};

/// Where a batch of sorted rows is cut: between partitions, between the places of a learned layout if there is one,
/// and so that no block has much more than `most_bytes`.
std::vector<PlannedBlock> PlanBlocks(const LakeTable& table, const WriteLayout* layout,
                                     const ColumnDataCollection& rows, idx_t most_bytes);

}  // namespace mirrorlake::engine

#include "engine/accelerate/scan_estimator.h"

#include "engine/plan/lift_plan.h"
#include "engine/scan/block_queue.h"
#include "engine/write/table_writer.h"

namespace mirrorlake::engine {

rewrite::ScanSize ScanEstimator::Estimate(const algebra::Source& source, const rewrite::Demand& demand,
                                          double enough_rows) {
  const SourceHandle& handle = SourceHandle::Of(source);
  rewrite::ScanSize size;
  if (handle.target == nullptr) {
    // A subquery costs at least the reading of its tables.
    ForEachScan(*handle.op,
                [&](const ScanTarget& scan) { size.rows += static_cast<double>(scan.table->iceberg().rows()); });
    size.bytes = size.rows * sizeof(int64_t) * static_cast<double>(demand.columns.size());
    return size;
  }
  const LakeTable& table = *handle.target->table;

  WantedValues wanted;
  for (const auto& [key, values] : demand.filters) wanted.emplace_back(table.PositionOf(key), values);
  if (wanted.empty()) {
    size.rows = static_cast<double>(table.iceberg().rows());
  } else {
    WatchingForDamage(*handle.target, CurrentStatement(context_), [&] {
      BlockQueue blocks(context_, table, wanted);
      for (auto block = blocks.Next(wanted); block && size.rows <= enough_rows; block = blocks.Next(wanted)) {
        size.rows += static_cast<double>(block->about().rows);
      }
    });
  }
  const std::vector<FieldId>& sort_order = table.iceberg().metadata().sort_order;
  if (demand.top && !sort_order.empty() && static_cast<uint64_t>(sort_order[0]) == demand.top->first) {
    // The scan starts at the right end, and stops within a block or two.
    size.rows = std::min(size.rows, demand.top->second + static_cast<double>(2 * TableWriter::BlockRows(table)));
  }
  for (const uint64_t key : demand.columns) size.bytes += size.rows * table.BytesPerValue(table.PositionOf(key));
  return size;
}

}  // namespace mirrorlake::engine

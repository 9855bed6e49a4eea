#include "engine/accelerate/scan_estimator.h"

#include "engine/plan/lift_plan.h"
#include "engine/scan/block_queue.h"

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
  const auto position_of = [&](uint64_t key) {
    return table.iceberg().metadata().schema.PositionOf(static_cast<FieldId>(key));
  };
  WantedValues wanted;
  for (const auto& [key, values] : demand.filters) wanted.emplace_back(position_of(key), values);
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
  for (const uint64_t key : demand.columns) size.bytes += size.rows * table.BytesPerValue(position_of(key));
  return size;
}

}  // namespace mirrorlake::engine

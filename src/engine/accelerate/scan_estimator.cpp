#include "engine/accelerate/scan_estimator.h"

#include "engine/plan/lift_plan.h"
#include "engine/scan/block_queue.h"
#include "engine/write/table_writer.h"

namespace mirrorlake::engine {
namespace {

constexpr int64_t kFewFiles = 16;
/// What opening a plain file or a database is worth in rows of ours, and each row there.
constexpr double kSourceStart = 65'536;
constexpr double kSourceRow = 16;

double WorthInRows(const ScanTarget& scan) {
  const auto rows = static_cast<double>(scan.MostRows());
  return scan.table->source_rows() != nullptr ? kSourceStart + (kSourceRow * rows) : rows;
}

double RowsLeft(ClientContext& context, const LakeTable& table, const WantedValues& wanted,
                const layout::Filter* filter, double enough_rows) {
  double rows = 0;
  // Judging crumbs one by one would take longer than the estimate is worth.
  const auto is_worth_judging = [&](const iceberg::ManifestFile& manifest) {
    const bool are_crumbs =
        manifest.files() > kFewFiles && std::cmp_less(manifest.rows(), TableWriter::BlockRows(table));
    if (are_crumbs) rows += static_cast<double>(manifest.rows());
    return !are_crumbs;
  };
  BlockQueue blocks(context, table, wanted, {.filter = filter, .takes_manifest = is_worth_judging});
  // A layout's bits tell nearly all that the footers would, which are dear to read.
  if (filter != nullptr) return rows + static_cast<double>(blocks.most_rows());
  for (auto block = blocks.Next(wanted); block && rows <= enough_rows; block = blocks.Next(wanted))
    rows += static_cast<double>(block->about().rows);
  return rows;
}

}  // namespace

rewrite::ScanSize ScanEstimator::Estimate(const algebra::Source& source, const rewrite::Demand& demand,
                                          double enough_rows) {
  const SourceHandle& handle = SourceHandle::Of(source);
  rewrite::ScanSize size;
  if (handle.target == nullptr) {
    // A subquery costs at least the reading of its tables.
    ForEachScan(*handle.op, [&](const ScanTarget& scan) { size.rows += WorthInRows(scan); });
    size.bytes = size.rows * sizeof(int64_t) * static_cast<double>(demand.columns.size());
    return size;
  }
  const LakeTable& table = *handle.target->table;
  const auto add_bytes = [&] {
    for (const uint64_t key : demand.columns) {
      if (key != algebra::kWeightKey) size.bytes += size.rows * table.BytesPerValue(table.PositionOf(key));
    }
    return size;
  };
  size.rows = WorthInRows(*handle.target);
  if (handle.target->delta || table.source_rows() != nullptr) return add_bytes();

  WantedValues wanted;
  for (const auto& [key, values] : demand.filters) wanted.emplace_back(table.PositionOf(key), values);
  const auto learned = demand.predicates ? TableLayout::Of(context_, table) : nullptr;
  const Exprs predicates = learned ? demand.predicates() : Exprs();
  if (!wanted.empty() || !predicates.empty()) {
    const layout::Filter filter = learned ? learned->FilterOf(predicates) : layout::Filter();
    WatchingForDamage(*handle.target, CurrentStatement(context_),
                      [&] { size.rows = RowsLeft(context_, table, wanted, learned ? &filter : nullptr, enough_rows); });
  }
  const std::vector<FieldId>& sort_order = table.iceberg().metadata().sort_order;
  if (demand.top && !sort_order.empty() && static_cast<uint64_t>(sort_order[0]) == demand.top->first) {
    // The scan starts at the right end, and stops within a block or two.
    size.rows = std::min(size.rows, demand.top->second + static_cast<double>(2 * TableWriter::BlockRows(table)));
  }
  return add_bytes();
}

}  // namespace mirrorlake::engine

#include "engine/plan/scan_filters.h"

#include "engine/skipping/table_layout.h"

namespace mirrorlake::engine {

void ForEachFilteredScan(ClientContext& context, LogicalOperator& plan,
                         const std::function<void(ScanTarget&, const Exprs&)>& visit) {
  PlanLifter lifter(context, Lifetime::kQuery, RowIds::kAreColumns);
  for (std::vector<LogicalOperator*> waiting = {&plan}; !waiting.empty();) {
    LogicalOperator& op = *waiting.back();
    waiting.pop_back();
    const auto open = [&] {
      for (const auto& child : op.children) waiting.push_back(child.get());
    };
    if (!IsOpenable(op)) {
      open();
      continue;
    }
    const algebra::Block& block = lifter.Lift(op);
    for (std::size_t i = 0; i < block.sources.size(); ++i) {
      const SourceHandle& handle = SourceHandle::Of(block.sources[i]);
      if (handle.target != nullptr) {
        visit(handle.op->Cast<LogicalGet>().bind_data->Cast<ScanTarget>(), block.FiltersOn(i));
      } else if (handle.op == &op) {
        open();
      } else {
        waiting.push_back(handle.op);
      }
    }
  }
}

void AttachLayoutFilters(ClientContext& context, LogicalOperator& plan) {
  ForEachFilteredScan(context, plan, [&](ScanTarget& scan, const Exprs& predicates) {
    const auto layout = predicates.empty() ? nullptr : TableLayout::Of(context, *scan.table);
    if (!layout) return;
    scan.filter = std::make_shared<layout::Filter>(layout->FilterOf(predicates));
    scan.Enrol(context);
  });
}

}  // namespace mirrorlake::engine

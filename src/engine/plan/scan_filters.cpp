#include "engine/plan/scan_filters.h"

#include <duckdb/planner/operator/logical_set_operation.hpp>

#include "engine/skipping/table_layout.h"

namespace mirrorlake::engine {
namespace {

using algebra::Block;
using Kind = LogicalOperatorType;

/// Whether each row of its inputs comes out as it is, in the same columns.
bool PassesRowsOn(const LogicalOperator& op) {
  return op.type == Kind::LOGICAL_ORDER_BY ||
         (op.type == Kind::LOGICAL_UNION && op.Cast<LogicalSetOperation>().setop_all);
}

/// Those filters of a source that read it alone, as filters of one of its operator's inputs.
Exprs FiltersOfInput(const Exprs& filters, const SourceHandle& source, const Block& input) {
  if (input.grouping) return {};
  const vector<ColumnBinding> bindings = source.op->GetColumnBindings();
  Exprs moved;
  for (const Expr& filter : filters) {
    bool is_whole = true;
    const Expr over_input = algebra::Substitute(filter, [&](const Expr& part) -> Expr {
      if (part->op != Op::kColumn) return nullptr;
      is_whole &= part->column.source == 0;
      if (!is_whole) return part;
      const auto position = std::ranges::find(bindings, source.bindings.at(part->column.key)) - bindings.begin();
      const Expr& value = input.outputs.at(static_cast<std::size_t>(position));
      is_whole &= value->type->name == part->type->name;
      return value;
    });
    if (is_whole && over_input->size <= kLargestExpression) algebra::AddConjuncts(over_input, moved);
  }
  return moved;
}

class FilterFinder {
 public:
  FilterFinder(ClientContext& context, const std::function<void(ScanTarget&, const Exprs&)>& visit)
      : lifter_(context, Lifetime::kQuery, RowIds::kAreColumns), visit_(visit) {}

  void Search(LogicalOperator& op) {
    if (IsOpenable(op)) {
      Search(op, lifter_.Lift(op));
    } else {
      for (const auto& child : op.children) Search(*child);
    }
  }

 private:
  /// `block` ends at `op`, and may have gained predicates from above.
  void Search(const LogicalOperator& op, const Block& block) {
    for (std::size_t i = 0; i < block.sources.size(); ++i) {
      const SourceHandle& source = SourceHandle::Of(block.sources[i]);
      if (source.target != nullptr) {
        visit_(source.op->Cast<LogicalGet>().bind_data->Cast<ScanTarget>(), block.FiltersOn(i));
      } else if (PassesRowsOn(*source.op) && !block.sources[i].is_attached) {
        SearchInputs(source, block.FiltersOn(i));
      } else if (source.op == &op) {
        for (const auto& child : op.children) Search(*child);
      } else {
        Search(*source.op);
      }
    }
  }

  void SearchInputs(const SourceHandle& source, const Exprs& filters) {
    for (const auto& child : source.op->children) {
      Block input = lifter_.Lift(*child);
      std::ranges::copy(FiltersOfInput(filters, source, input), std::back_inserter(input.predicates));
      Search(*child, input);
    }
  }

  PlanLifter lifter_;
  const std::function<void(ScanTarget&, const Exprs&)>& visit_;
};

}  // namespace

void ForEachFilteredScan(ClientContext& context, LogicalOperator& plan,
                         const std::function<void(ScanTarget&, const Exprs&)>& visit) {
  FilterFinder(context, visit).Search(plan);
}

void AttachLayoutFilters(ClientContext& context, LogicalOperator& plan) {
  ForEachFilteredScan(context, plan, [&](ScanTarget& scan, const Exprs& predicates) {
    const auto layout = TableLayout::Of(context, *scan.table);
    if (!layout || predicates.empty()) return;
    scan.filter = std::make_shared<layout::Filter>(layout->FilterOf(predicates));
    scan.Enrol(context);
  });
}

}  // namespace mirrorlake::engine

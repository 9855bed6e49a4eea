#include "engine/write/route_rows.h"

#include "engine/skipping/cell_finder.h"
#include "engine/skipping/rank.h"

namespace mirrorlake::engine {
namespace {

class RowRouter final : public OperatorState {
 public:
  RowRouter(ClientContext& context, const Subjects& subjects, const layout::Learned& learned)
      : learned_(learned),
        finder_(context, subjects, learned.scales),
        router_(learned.routes, learned.scales, layout::TermsOf(learned.features)) {}

  void Route(DataChunk& input, DataChunk& output) {
    const idx_t own = input.ColumnCount();
    const std::size_t width = learned_.scales.size();
    cells_.resize(input.size() * width);
    auto* ranks = FlatVector::GetData<int64_t>(output.data[own + kRankColumn]);
    std::fill_n(ranks, input.size(), 0);
    finder_.Find(input, cells_.data(), width, [&](std::size_t subject, Vector& values) {
      if (subject == learned_.lead) RankValues(values, input.size(), learned_.scales[subject], ranks);
    });
    Vector& blobs = output.data[own + kCellsColumn];
    auto* places = FlatVector::GetData<uint64_t>(output.data[own + kPlaceColumn]);
    for (idx_t row = 0; row < input.size(); ++row) {
      const layout::Cell* cells = &cells_[row * width];
      places[row] = router_.SortKeyOf(cells);
      FlatVector::GetData<string_t>(blobs)[row] = StringVector::AddStringOrBlob(
          blobs, const_char_ptr_cast(cells), static_cast<uint32_t>(width * sizeof(layout::Cell)));
    }
    for (idx_t i = 0; i < own; ++i) output.data[i].Reference(input.data[i]);
    output.SetCardinality(input.size());
  }

 private:
  const layout::Learned& learned_;
  CellFinder finder_;
  layout::Router router_;
  std::vector<layout::Cell> cells_;
};

class RouteRows final : public PhysicalOperator {
 public:
  RouteRows(PhysicalPlan& plan, PhysicalOperator& rows, std::shared_ptr<const WriteLayout> layout)
      : PhysicalOperator(plan, PhysicalOperatorType::EXTENSION, rows.GetTypes(), rows.estimated_cardinality),
        layout_(std::move(layout)) {
    types.insert(types.end(), {LogicalType::BLOB, LogicalType::UBIGINT, LogicalType::BIGINT});
    children.push_back(rows);
  }

  string GetName() const override { return "ROUTE_ROWS"; }
  bool ParallelOperator() const override { return true; }
  unique_ptr<OperatorState> GetOperatorState(ExecutionContext& context) const override {
    return make_uniq<RowRouter>(context.client, layout_->subjects, layout_->stored->learned);
  }

  OperatorResultType Execute(ExecutionContext& /*context*/, DataChunk& input, DataChunk& output,
                             GlobalOperatorState& /*shared*/, OperatorState& state) const override {
    state.Cast<RowRouter>().Route(input, output);
    return OperatorResultType::NEED_MORE_INPUT;
  }

 private:
  std::shared_ptr<const WriteLayout> layout_;
};

}  // namespace

PhysicalOperator& PlanRouting(PhysicalPlanGenerator& planner, PhysicalOperator& rows,
                              std::shared_ptr<const WriteLayout> layout) {
  return planner.Make<RouteRows>(rows, std::move(layout));
}

}  // namespace mirrorlake::engine

#include "engine/write/learn_layout.h"

#include "engine/write/train_layout.h"

namespace mirrorlake::engine {
namespace {

struct Held final : GlobalSinkState {
  std::mutex mutex;
  Pieces pieces;
  std::atomic<idx_t> taken = 0;
};

struct Collector final : LocalSinkState {
  Pieces pieces;
};

struct Spread final : GlobalSourceState {
  explicit Spread(idx_t count) : pieces(count) {}
  idx_t MaxThreads() override { return pieces; }

  idx_t pieces;
};

struct Reader final : LocalSourceState {
  unique_ptr<ColumnDataCollection> piece;
  ColumnDataScanState scan;
};

class LearnLayout final : public PhysicalOperator {
 public:
  LearnLayout(PhysicalPlan& plan, PhysicalOperator& rows, WriteTarget target)
      : PhysicalOperator(plan, PhysicalOperatorType::EXTENSION, rows.GetTypes(), rows.estimated_cardinality),
        target_(std::move(target)) {
    children.push_back(rows);
  }

  string GetName() const override { return "LEARN_LAYOUT"; }

  bool IsSink() const override { return true; }
  bool ParallelSink() const override { return true; }
  unique_ptr<GlobalSinkState> GetGlobalSinkState(ClientContext& /*context*/) const override {
    return make_uniq<Held>();
  }
  unique_ptr<LocalSinkState> GetLocalSinkState(ExecutionContext& /*context*/) const override {
    return make_uniq<Collector>();
  }

  SinkResultType Sink(ExecutionContext& context, DataChunk& chunk, OperatorSinkInput& input) const override {
    AddToPieces(context.client, chunk, input.local_state.Cast<Collector>().pieces);
    return SinkResultType::NEED_MORE_INPUT;
  }

  SinkCombineResultType Combine(ExecutionContext& /*context*/, OperatorSinkCombineInput& input) const override {
    auto& held = input.global_state.Cast<Held>();
    const std::scoped_lock guard(held.mutex);
    std::ranges::move(input.local_state.Cast<Collector>().pieces, std::back_inserter(held.pieces));
    return SinkCombineResultType::FINISHED;
  }

  SinkFinalizeType Finalize(Pipeline& /*pipeline*/, Event& /*event*/, ClientContext& context,
                            OperatorSinkFinalizeInput& input) const override {
    TrainLayout(context, target_, input.global_state.Cast<Held>().pieces);
    return SinkFinalizeType::READY;
  }

  bool IsSource() const override { return true; }
  bool ParallelSource() const override { return true; }
  OrderPreservationType SourceOrder() const override { return OrderPreservationType::NO_ORDER; }
  unique_ptr<GlobalSourceState> GetGlobalSourceState(ClientContext& /*context*/) const override {
    return make_uniq<Spread>(sink_state->Cast<Held>().pieces.size());
  }
  unique_ptr<LocalSourceState> GetLocalSourceState(ExecutionContext& /*context*/,
                                                   GlobalSourceState& /*shared*/) const override {
    return make_uniq<Reader>();
  }

  ProgressData GetProgress(ClientContext& /*context*/, GlobalSourceState& shared) const override {
    const idx_t pieces = shared.Cast<Spread>().pieces;
    ProgressData progress;
    progress.done = static_cast<double>(std::min(sink_state->Cast<Held>().taken.load(), pieces));
    progress.total = static_cast<double>(std::max<idx_t>(pieces, 1));
    return progress;
  }

 protected:
  SourceResultType GetDataInternal(ExecutionContext& /*context*/, DataChunk& chunk,
                                   OperatorSourceInput& input) const override {
    auto& held = sink_state->Cast<Held>();
    auto& reader = input.local_state.Cast<Reader>();
    while (!reader.piece || !reader.piece->Scan(reader.scan, chunk)) {
      reader.scan = {};
      reader.piece.reset();
      const idx_t next = held.taken++;
      if (next >= held.pieces.size()) return SourceResultType::FINISHED;
      reader.piece = std::move(held.pieces[next]);
      reader.piece->InitializeScan(reader.scan);
    }
    return SourceResultType::HAVE_MORE_OUTPUT;
  }

 private:
  WriteTarget target_;
};

}  // namespace

PhysicalOperator& PlanLearning(PhysicalPlanGenerator& planner, PhysicalOperator& rows, const WriteTarget& target) {
  return planner.Make<LearnLayout>(rows, target);
}

}  // namespace mirrorlake::engine

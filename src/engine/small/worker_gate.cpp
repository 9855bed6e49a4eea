#include "engine/small/worker_gate.h"

namespace mirrorlake::engine {

/// A query's own thread takes only that query's tasks, so this one can hold up nothing but a worker.
class WorkerGate::WaitingTask final : public Task {
 public:
  explicit WaitingTask(std::shared_ptr<State> state) : state_(std::move(state)) {}

  TaskExecutionResult Execute(TaskExecutionMode /*mode*/) override {
    std::unique_lock lock(state_->mutex);
    state_->opened.wait(lock, [&] { return !state_->is_closed; });
    --state_->waiting_tasks;
    return TaskExecutionResult::TASK_FINISHED;
  }

 private:
  std::shared_ptr<State> state_;
};

WorkerGate::Pass::Pass(WorkerGate& gate) : gate_(gate) {
  const std::scoped_lock lock(gate.state_->mutex);
  ++gate.state_->passes;
  if (std::exchange(gate.state_->is_closed, false)) gate.state_->opened.notify_all();
}

WorkerGate::Pass::~Pass() {
  const std::scoped_lock lock(gate_.state_->mutex);
  --gate_.state_->passes;
}

WorkerGate::WorkerGate(DatabaseInstance& database)
    : scheduler_(TaskScheduler::GetScheduler(database)), producer_(scheduler_.CreateProducer()) {}

WorkerGate::~WorkerGate() { const Pass last(*this); }

void WorkerGate::Close() {
  const std::scoped_lock lock(state_->mutex);
  if (state_->passes > 0) return;
  state_->is_closed = true;
  for (; state_->waiting_tasks < scheduler_.NumberOfThreads() - 1; ++state_->waiting_tasks) {
    scheduler_.ScheduleTask(*producer_, make_shared_ptr<WaitingTask>(state_));
  }
}

}  // namespace mirrorlake::engine

#pragma once

#include <duckdb/parallel/task_scheduler.hpp>

#include <condition_variable>
#include <mutex>

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// Keeps DuckDB's worker threads asleep while only small queries run. Otherwise each step of such a query wakes one,
/// which takes the step over with cold caches while the query's own thread waits. Thread-safe.
class WorkerGate {
 public:
  /// Keeps the gate open for as long as it lives.
  class Pass {
   public:
    explicit Pass(WorkerGate& gate);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass();

   private:
    WorkerGate& gate_;
  };

  explicit WorkerGate(DatabaseInstance& database);
  WorkerGate(const WorkerGate&) = delete;
  WorkerGate& operator=(const WorkerGate&) = delete;
  ~WorkerGate();

  /// Until the next pass. Does nothing while there is one.
  void Close();

 private:
  /// Shared with the waiting tasks, which may outlive the gate.
  struct State {
    std::mutex mutex;
    std::condition_variable opened;
    int passes = 0;
    bool is_closed = false;
    int waiting_tasks = 0;
  };
  class WaitingTask;

  TaskScheduler& scheduler_;
  unique_ptr<ProducerToken> producer_;
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace mirrorlake::engine

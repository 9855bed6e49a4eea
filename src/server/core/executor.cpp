#include "server/core/executor.h"

#include "server/core/refusal.h"

namespace mirrorlake::server {
namespace {

constexpr std::size_t kMostKept = 10'000;

std::size_t BytesOf(const Execution& execution) { return execution.output() ? execution.output()->bytes() : 0; }

}  // namespace

void Executor::Admit(Running running) {
  if (is_draining_) Refuse(Refusal::Cause::kUnavailable, "The server is stopping");
  if (running_.size() >= limits_.statements) {
    metrics_.Add("statements_refused_total");
    Refuse(Refusal::Cause::kBusy, "The server is running {} statements, its --max-statements. Try again shortly",
           limits_.statements);
  }
  const std::string id = running.execution->id();
  running_.emplace(id, std::move(running));
}

void Executor::Retire(Execution& execution) {
  const auto running = running_.extract(execution.id());
  if (!running.mapped().is_kept) return;
  kept_by_id_[execution.id()] =
      kept_.insert(kept_.end(), {running.mapped().execution, Now(), execution.failure() ? 0 : BytesOf(execution)});
  kept_bytes_ += kept_.back().bytes;
}

void Executor::Drop(std::list<Kept>::iterator kept) {
  kept_bytes_ -= kept->bytes;
  kept_by_id_.erase(kept->execution->id());
  kept_.erase(kept);
}

void Executor::Perform(Execution& execution) {
  execution.Perform([this](const catalog::Job& job) { metrics_.Count(job); });
}

void Executor::Start(const ExecutionPtr& execution) {
  std::unique_lock lock(mutex_);
  if (idle_.empty() && workers_.size() < limits_.statements) {
    Worker& added = workers_.emplace_back();
    added.thread = std::jthread([this, &added](const std::stop_token& stop) { Labour(added, stop); });
    idle_.push_back(&added);
  }
  Admit({.execution = execution, .start = Now(), .is_kept = true});
  Worker& worker = *idle_.back();
  idle_.pop_back();
  worker.next = execution;
  lock.unlock();
  worker.wake.notify_one();
}

void Executor::Labour(Worker& worker, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (worker.wake.wait(lock, stop, [&] { return worker.next != nullptr; })) {
    ExecutionPtr execution = std::exchange(worker.next, nullptr);
    lock.unlock();
    Perform(*execution);
    lock.lock();
    // Before its client hears of the end, so that the next statement finds room.
    Retire(*execution);
    idle_.push_back(&worker);
    lock.unlock();
    std::exchange(execution, nullptr)->End();
    lock.lock();
  }
}

void Executor::Run(const ExecutionPtr& execution, std::function<bool()> is_abandoned) {
  std::unique_lock lock(mutex_);
  Admit({execution, Now(), std::move(is_abandoned)});
  lock.unlock();
  Perform(*execution);
  lock.lock();
  Retire(*execution);
  lock.unlock();
  execution->End();
  if (execution->failure()) std::rethrow_exception(execution->failure());
}

ExecutionPtr Executor::Find(const std::string& id, const catalog::User& user) {
  const std::scoped_lock lock(mutex_);
  ExecutionPtr found = kept_by_id_.contains(id) ? kept_by_id_[id]->execution : nullptr;
  for (auto each = running_.begin(); !found && each != running_.end(); ++each) {
    if (each->second.execution->Has(id)) found = each->second.execution;
  }
  return found && user.Oversees(found->user().name) ? found : nullptr;
}

void Executor::Forget(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  if (running_.contains(id)) running_[id].is_kept = false;
  if (kept_by_id_.contains(id)) Drop(kept_by_id_[id]);
}

void Executor::Enforce() {
  const std::scoped_lock lock(mutex_);
  std::size_t running_bytes = 0;
  Execution* largest = nullptr;
  for (const auto& [id, running] : running_) {
    Execution& execution = *running.execution;
    execution.InterruptIfDue();
    if (!execution.cancellation().empty()) continue;
    if (Now() > running.start + limits_.run_time)
      execution.Cancel(std::format("Cancelled after {}, the server's --max-run-time", limits_.run_time));
    if (running.is_abandoned && running.is_abandoned()) execution.Cancel("Cancelled, as the client has gone");
    running_bytes += BytesOf(execution);
    if (largest == nullptr || BytesOf(execution) > BytesOf(*largest)) largest = &execution;
  }
  const std::size_t most_bytes = limits_.results_mb * kMegabyte;
  if (largest != nullptr && running_bytes > most_bytes)
    largest->Cancel(std::format("Cancelled, as results fill {} MB, the server's --max-results-mb", limits_.results_mb));
  while (!kept_.empty() && (kept_.size() > kMostKept || kept_bytes_ + running_bytes > most_bytes ||
                            Now() > kept_.front().end + limits_.idle_time))
    Drop(kept_.begin());
}

void Executor::Drain() {
  /// For a client to fetch what has just ended.
  constexpr std::chrono::seconds kGrace{1};
  is_draining_ = true;
  const Time start = Now();
  std::unique_lock lock(mutex_);
  const auto is_awaited = [&] { return !kept_.empty() && Now() < kept_.back().end + kGrace; };
  while (!running_.empty() || is_awaited()) {
    for (const auto& [id, running] : running_) {
      if (Now() > start + limits_.drain_time) running.execution->Cancel("Cancelled, as the server is stopping");
    }
    lock.unlock();
    std::this_thread::sleep_for(kTick);
    lock.lock();
  }
}

std::map<std::string, std::size_t> Executor::Gauges() {
  const std::scoped_lock lock(mutex_);
  return {{"statements_running", running_.size()}, {"results_kept", kept_.size()}, {"results_kept_bytes", kept_bytes_}};
}

}  // namespace mirrorlake::server

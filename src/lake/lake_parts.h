#pragma once

#include <atomic>
#include <thread>

#include "catalog/autonomy.h"
#include "catalog/catalog.h"
#include "catalog/job_log.h"
#include "engine/engine.h"
#include "lake/home.h"
#include "lake/lake.h"

namespace mirrorlake {

struct Lake::Parts {
  Parts(const Path& folder, Clock time);

  /// A failure costs only space, until the next try.
  void Reclaim() noexcept;
  /// Likewise, on a thread of its own. The next of either waits for it.
  void ReclaimMeanwhile();
  /// Gives the job an id if it has none, times it and logs it, however `work` ends.
  void RunJob(catalog::Job& job, const std::function<void()>& work, bool logs_error = true);
  /// Among the `running_statements`, for as long as the result lives.
  Pin CountAsRunning();

  Clock clock;
  std::atomic<int> running_statements = 0;  ///< Those that scheduled refreshes yield to.
  lake::Home home;
  catalog::Notes notes;
  catalog::Catalog catalog;
  catalog::JobLog jobs;
  catalog::Accounts accounts;
  catalog::Autonomy autonomy;
  engine::Database database;
  std::mutex reclaiming_mutex;
  std::jthread reclaiming;
};

}  // namespace mirrorlake

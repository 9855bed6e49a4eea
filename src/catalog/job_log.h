#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "catalog/database.h"
#include "catalog/job.h"

namespace mirrorlake::catalog {

/// That of a job which has ended so.
const char* StatusAfter(const std::exception& failure);

/// What is empty lets any job pass.
struct JobFilter {
  std::optional<std::string> user;
  std::string status;
  std::string query_type;
  std::optional<bool> is_accelerated;
  std::string text;  ///< Within the query, in any case.
  std::string chosen_id;
  std::string refreshed_id;

  bool Passes(const Job& job) const;
};

/// The history of the latest jobs. A thread writes it behind the queries, which neither wait for it nor fail with it.
/// Thread-safe.
class JobLog {
 public:
  static constexpr int kJobsKept = 100'000;
  static constexpr int kProfilesKept = 10'000;
  static constexpr std::size_t kQueryBytesKept = std::size_t{64} << 10;

  static Schema Tables();

  explicit JobLog(std::shared_ptr<Database> database);
  JobLog(const JobLog&) = delete;
  JobLog& operator=(const JobLog&) = delete;
  /// Writes what is still pending.
  ~JobLog();

  /// It is among the `Running`, as it is now, until it is added.
  void Begin(const Job& job);
  void Add(Job job);
  /// Those of this process, latest first.
  std::vector<Job> Running();
  /// The running ones, then the latest.
  std::vector<Job> Search(const JobFilter& filter, std::size_t most);
  /// With its profile, if that is still kept.
  std::optional<Job> Find(const std::string& id);
  /// The jobs of all processes, oldest first, with all that were added here.
  std::vector<Job> Recent();
  /// The totals of the last 30 days.
  ReflectionUses RecentUses();

 private:
  void WriteBehind(const std::stop_token& stop);
  void WritePending();

  std::shared_ptr<Database> database_;
  std::mutex writing_mutex_;
  std::mutex pending_mutex_;
  std::condition_variable_any wake_;
  std::vector<Job> pending_;
  std::map<std::string, Job> running_;
  std::jthread writer_;
};

}  // namespace mirrorlake::catalog

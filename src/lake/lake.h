#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/file_system.h"
#include "base/ids.h"
#include "base/rows.h"
#include "catalog/accounts.h"
#include "catalog/job_log.h"

namespace mirrorlake {

struct Result {
  std::unique_ptr<Rows> rows;  ///< Must not outlive its connection. Null if a reader has had them.
  catalog::Job job;
  std::vector<std::string> notices;
  bool is_maintenance = false;  ///< Such as OPTIMIZE or a refresh, as against a query or a change of rows.
};

/// A statement, with all that a server may add to it.
struct Request {
  std::string_view statement;
  /// It gets the rows, and those of a query while that runs. It is called again if the query is tried again, which it
  /// is only while no row has been made.
  RowReader reader;
  const Upload* upload = nullptr;             ///< The rows of `uploaded_rows()`.
  std::optional<std::int64_t> parameter_row;  ///< That of the upload which has the values of `?` or `$1`.
  std::string query_type = "SHELL";
  std::string job_id;     ///< Without one, it gets a new one.
  bool is_last = false;   ///< The process runs no other after it, so nothing need be cached.
  bool is_logged = true;  ///< False for a statement that no user has written.
};

class Connection;

/// Iceberg tables with their catalog, in a folder or where that links to. Thread-safe; any number of processes may open
/// the same one.
/// Every failure of this API is an `Error`.
class Lake {
 public:
  /// Creates the lake if the folder is missing or empty.
  explicit Lake(const Path& folder, Clock clock = NowMillis);
  Lake(const Lake&) = delete;
  Lake& operator=(const Lake&) = delete;
  ~Lake();

  /// From now on SQL reaches only the lake and its sources, and no setting that connections share. That holds for
  /// schedulers too, as they run the views that clients wrote. No statement may be running.
  void Confine();
  catalog::Accounts& accounts();
  catalog::JobLog& jobs();

 private:
  friend class Connection;
  friend class Scheduler;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// One client's settings and transaction. It runs one statement at a time, and must not outlive its lake.
class Connection {
 public:
  explicit Connection(Lake& lake, const std::string& reference = "main", const catalog::User& user = {});
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// Runs one statement to its end. If it fails, the lake is as it was.
  Result Execute(std::string_view statement);
  /// Likewise. The result has the job even if the statement fails.
  void Execute(const Request& request, Result& result);
  /// Runs nothing. Calls `describe` with the columns of the statement's result, if it has one, and its parameters.
  void Describe(std::string_view statement,
                const std::function<void(RowStream& result, RowStream& parameters)>& describe);
  /// Reads the stream to its end, and releases it. The rows must not outlive the lake.
  std::unique_ptr<Upload> Receive(ArrowArrayStream& stream);
  /// For a lake that was moved or copied: rewrites the metadata of the branch's tables, so that other engines find
  /// their files. Returns the names of those that needed it.
  std::vector<std::string> Relocate();
  bool InTransaction() const;
  /// The branch or tag in use, or the hash of a commit.
  const std::string& reference() const;
  /// Makes the running statement, if any, fail with `kCancelled`. Safe in any thread, and in a signal handler.
  void Interrupt() noexcept;
  /// Has `report` called now and then, on the thread that runs a statement, with the share done from 0 to 1.
  void OnProgress(std::function<void(double)> report);

 private:
  friend class Browser;
  friend class IcebergCatalog;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace mirrorlake

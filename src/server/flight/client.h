#pragma once

#include <map>

#include "server/core/services.h"

namespace mirrorlake::server {

/// What a call asks to have run.
struct Command {
  std::vector<std::string> statements;  ///< Several take effect together or not at all.
  /// It is only checked. Whatever a client writes joins its transaction, as ADBC names none for an ingest.
  std::string transaction_id;
  std::shared_ptr<const Upload> upload;  ///< For `uploaded_rows()`.
  bool runs_for_each_row = false;        ///< Of the upload, with its values as parameters.
};

/// What the calls with one token share: a connection, on which they take turns, and prepared statements. Thread-safe.
class Client {
 public:
  /// The connection, for as long as this lives.
  class Turn {
   public:
    /// `schema` is the call's header. It is put in use when it differs from the last.
    Turn(Client& client, Execution& execution, const std::string& schema);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    Connection& connection() const { return *client_.connection_; }
    void Run(const Command& command, const RowReader& reader);
    /// One that no user has written. Returns the cells of its rows, with NULL as an empty text.
    std::vector<std::string> RunOwn(const std::string& statement);

    /// The engine's own begins with the first write. Drivers keep a transaction open at all times, and a dashboard
    /// would otherwise never see new data.
    std::string BeginTransaction();
    void EndTransaction(const std::string& id, bool commits);
    /// Before it gets a state without which its statements would mean something else.
    void Claim();
    /// Gives up all state.
    void Reset();

   private:
    void Join(const Command& command);
    void CheckTransaction(const std::string& id) const;

    Client& client_;
    Execution& execution_;
    std::unique_lock<std::timed_mutex> lock_;
  };

  Client(Services& services, Login login) : services_(services), login_(std::move(login)) {}

  const catalog::User& user() const { return login_.user; }
  /// Whether a call is waiting for its turn.
  bool is_awaited() const { return waiting_ > 0; }

  /// Returns its handle.
  std::string Prepare(Command command);
  Command Prepared(const std::string& handle);
  /// With its parameters, which are good for one run. Drivers send none for a batch of no rows.
  Command TakeBound(const std::string& handle);
  void Bind(const std::string& handle, std::shared_ptr<const Upload> parameters);
  void Unprepare(const std::string& handle);

  /// Closes a connection that has not been used since, if nothing would be lost. True if a transaction would be.
  bool Rest(Time since);
  /// Whether a new one would serve as well. No other thread may have it.
  bool IsBlank() const { return !connection_ && schema_.empty() && transaction_id_.empty() && prepared_.empty(); }

 private:
  Command& Find(const std::string& handle);

  Services& services_;
  Login login_;
  std::atomic<int> waiting_ = 0;

  std::timed_mutex turn_;  ///< For the next six.
  std::unique_ptr<Connection> connection_;
  Time last_used_ = Now();
  bool has_state_ = false;
  bool is_claimed_ = false;
  std::string schema_;
  std::string transaction_id_;

  std::mutex prepared_mutex_;
  std::map<std::string, Command> prepared_;
};

/// By their tokens. Thread-safe.
class Clients {
 public:
  explicit Clients(Services& services) : services_(services) {}

  std::shared_ptr<Client> Of(const Login& login);
  /// Drops those whose tokens have ended, and ends the tokens of those that have left a transaction open for too long.
  void Sweep();

 private:
  Services& services_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Client>> clients_;
};

}  // namespace mirrorlake::server

#pragma once

#include <list>

#include "lake/browser.h"
#include "server/core/execution.h"

namespace mirrorlake::server {

/// REST calls share no state, but a connection that has only run queries has none, and has its reflections bound
/// already. Such ones are used again. Thread-safe.
class ConnectionPool {
 public:
  explicit ConnectionPool(Lake& lake) : lake_(lake) {}

  /// `setup` puts a connection on its references and in its schema. `reader` gets the rows of the last statement.
  void Run(Execution& execution, const std::vector<std::string>& setup, const std::vector<std::string>& statements,
           const RowReader& reader);

  /// `use` must leave the connection as it is.
  auto Borrow(const catalog::User& user, const auto& use) {
    Pooled pooled = Take(user, {});
    if (!pooled.connection) pooled.connection = Connect(user);
    auto result = use(*pooled.connection);
    Keep(std::move(pooled));
    return result;
  }

  auto Browse(const catalog::User& user, const auto& look) {
    return Borrow(user, [&](Connection& connection) {
      Browser browser(connection);
      return look(browser);
    });
  }

  /// Closes those that have not been used since.
  void Sweep(Time since);

 private:
  struct Pooled {
    catalog::User user;
    std::vector<std::string> setup;
    std::unique_ptr<Connection> connection;
    Time last_used;
  };

  /// Without a connection if there is none like that.
  Pooled Take(const catalog::User& user, const std::vector<std::string>& setup);
  std::unique_ptr<Connection> Connect(const catalog::User& user);
  void Keep(Pooled pooled);

  Lake& lake_;
  std::mutex mutex_;
  std::list<Pooled> idle_;  ///< The last used first.
};

}  // namespace mirrorlake::server

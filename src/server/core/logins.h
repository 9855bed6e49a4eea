#pragma once

#include <deque>
#include <semaphore>

#include "base/ids.h"
#include "catalog/accounts.h"
#include "server/core/limits.h"
#include "server/core/metrics.h"

namespace mirrorlake::server {

struct Login {
  catalog::User user;
  std::string token;
  std::int64_t expires_ms = 0;
  bool has_session_elsewhere = false;  ///< On another server, or one that has stopped.
};

struct Credentials {
  std::string name;
  std::string password;
};

/// What an Authorization header of the scheme Basic holds. Nothing for any other.
std::optional<Credentials> BasicCredentials(std::string_view authorization);

[[noreturn]] void RefuseForeignSession();

/// 256 random bits, as text.
std::string NewSecret();

/// Checks passwords, and gives out tokens, which all servers of the lake take. Thread-safe. A failure is a `Refusal`.
class Logins {
 public:
  Logins(catalog::Accounts& accounts, const Limits& limits, Metrics& metrics)
      : accounts_(accounts), limits_(limits), metrics_(metrics) {}

  /// `address` is the client's, without a port.
  catalog::Account Verify(const Credentials& credentials, const std::string& address);
  Login LogIn(const Credentials& credentials, const std::string& address);
  /// By an Authorization header. A token ends when its user is dropped, or gets another password or role.
  Login Check(std::string_view authorization);
  bool Knows(const std::string& token);
  /// Notes that this server keeps a session for it, which no other could go on with.
  void Claim(const std::string& token);
  void End(const std::string& token);
  /// Forgets old failures.
  void Sweep();

 private:
  struct Failure {
    Time time;
    std::string address;
    std::string name;
  };

  void CheckThrottle(const std::string& name, const std::string& address);

  catalog::Accounts& accounts_;
  const Limits& limits_;
  Metrics& metrics_;
  std::string server_id_ = NewUuid();
  std::counting_semaphore<> hashing_{2};  ///< Each hash takes a core and 64 MB.
  std::mutex mutex_;
  std::deque<Failure> failures_;
};

}  // namespace mirrorlake::server

#pragma once

#include "catalog/database.h"
#include "catalog/user.h"

namespace mirrorlake::catalog {

struct Account {
  User user;
  std::string hash;  ///< Of the password, by Argon2id. Its salt makes it differ after every change.
};

/// What a token stands for.
struct Grant {
  User user;
  std::int64_t expires_ms = 0;
  std::string server;  ///< The one that keeps a session for it, if any does.
};

/// Fails if the password is too short or too long.
std::string HashPassword(std::string_view password);

/// The servers' users and their tokens. Of passwords and tokens, it keeps only hashes. Thread-safe.
class Accounts {
 public:
  static constexpr std::int64_t kTokensPerUser = 1000;
  static Schema Tables();

  explicit Accounts(std::shared_ptr<Database> database) : database_(std::move(database)) {}

  /// By name.
  std::vector<Account> List();
  std::optional<Account> Find(const std::string& name);
  /// It takes as long to tell that the name is wrong as that the password is.
  std::optional<Account> Verify(const std::string& name, std::string_view password);

  /// False if the name is taken.
  bool Add(const Account& account);
  // These end the user's tokens. They are false if there is no such user.
  bool Change(const std::string& name, const std::optional<std::string>& hash, std::optional<Role> role);
  bool Drop(const std::string& name);

  /// It adds none if the account has changed meanwhile. The user's oldest make room for it.
  void AddToken(std::string_view token, const Account& account, std::int64_t expires_ms);
  /// Nothing if it has expired.
  std::optional<Grant> FindToken(std::string_view token);
  /// False if it has ended, or another server has it.
  bool ClaimToken(std::string_view token, const std::string& server);
  void DropToken(std::string_view token);

 private:
  std::vector<Account> Select(const char* condition, const auto&... parameters);

  std::shared_ptr<Database> database_;
};

}  // namespace mirrorlake::catalog

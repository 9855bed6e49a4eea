#include "catalog/accounts.h"

#include <sodium.h>

#include <array>

#include "base/error.h"
#include "base/ids.h"
#include "base/text.h"
#include "base/utf8.h"

namespace mirrorlake::catalog {
namespace {

constexpr std::size_t kShortestPassword = 8;
constexpr std::size_t kLongestPassword = 1024;

void StartSodium() {
  if (sodium_init() < 0) Fail(ErrorKind::kInternal, "libsodium cannot start");
}

std::string HashToken(std::string_view token) {
  std::string hash(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(hash.data()),
                     reinterpret_cast<const unsigned char*>(token.data()), token.size());
  return ToHex(hash);
}

User UserIn(const Row& row) { return {row.Text(0), RoleNamed(row.Text(1))}; }

}  // namespace

std::string HashPassword(std::string_view password) {
  if (password.size() < kShortestPassword || password.size() > kLongestPassword)
    Fail(ErrorKind::kInvalid, "A password has {} to {} bytes", kShortestPassword, kLongestPassword);
  StartSodium();
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  if (crypto_pwhash_str_alg(hash.data(), password.data(), password.size(), crypto_pwhash_OPSLIMIT_INTERACTIVE,
                            crypto_pwhash_MEMLIMIT_INTERACTIVE, crypto_pwhash_ALG_ARGON2ID13) != 0)
    Fail(ErrorKind::kIo, "There is not enough memory to hash a password");
  return hash.data();
}

Schema Accounts::Tables() {
  return {.name = "users",
          .tables = "CREATE TABLE users (name TEXT PRIMARY KEY, role TEXT NOT NULL, hash TEXT NOT NULL) WITHOUT ROWID",
          .is_private = true,
          .later_tables = R"sql(
            CREATE TABLE IF NOT EXISTS tokens (hash TEXT PRIMARY KEY, name TEXT NOT NULL, expires_ms INTEGER NOT NULL,
                                               server TEXT NOT NULL) WITHOUT ROWID)sql"};
}

std::vector<Account> Accounts::Select(const char* condition, const auto&... parameters) {
  if (!database_->Exists()) return {};
  const auto read = [](const Row& row) { return Account{UserIn(row), row.Text(2)}; };
  return database_->Query(read, std::string("SELECT name, role, hash FROM users ") + condition, parameters...);
}

std::vector<Account> Accounts::List() { return Select("ORDER BY name"); }

std::optional<Account> Accounts::Find(const std::string& name) {
  // PostgreSQL takes no other text.
  for (std::string_view rest = name; !rest.empty();) {
    if (TakeCodePoint(rest).value_or(0) == 0) return std::nullopt;
  }
  return OnlyOne(Select("WHERE name = $1", name));
}

std::optional<Account> Accounts::Verify(const std::string& name, std::string_view password) {
  static const std::string kHashForNobody = HashPassword(std::string(kShortestPassword, ' '));
  std::optional<Account> account = Find(name);
  const std::string& hash = account ? account->hash : kHashForNobody;
  return crypto_pwhash_str_verify(hash.c_str(), password.data(), password.size()) == 0 ? account : std::nullopt;
}

bool Accounts::Add(const Account& account) {
  return database_->Execute("INSERT INTO users VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", account.user.name,
                            NameOf(account.user.role), account.hash) > 0;
}

bool Accounts::Change(const std::string& name, const std::optional<std::string>& hash, std::optional<Role> role) {
  static constexpr const char* kUpdate =
      "UPDATE users SET hash = coalesce(nullif($1, ''), hash), role = coalesce(nullif($2, ''), role) WHERE name = $3";
  const std::string_view role_name = role ? NameOf(*role) : "";
  return database_->Change([&](Sql& sql) {
    if (hash || sql.Query(FirstText, "SELECT name FROM users WHERE name = $1 AND role = $2", name, role_name).empty())
      sql.Execute("DELETE FROM tokens WHERE name = $1", name);
    return sql.Execute(kUpdate, hash.value_or(""), role_name, name) > 0;
  });
}

bool Accounts::Drop(const std::string& name) {
  return database_->Change([&](Sql& sql) {
    sql.Execute("DELETE FROM tokens WHERE name = $1", name);
    return sql.Execute("DELETE FROM users WHERE name = $1", name) > 0;
  });
}

void Accounts::AddToken(std::string_view token, const Account& account, std::int64_t expires_ms) {
  database_->Change([&](Sql& sql) {
    sql.Execute(
        "DELETE FROM tokens WHERE expires_ms <= $1 OR (name = $2 AND hash NOT IN"
        " (SELECT hash FROM tokens WHERE name = $2 ORDER BY expires_ms DESC LIMIT $3))",
        NowMillis(), account.user.name, kTokensPerUser - 1);
    sql.Execute("INSERT INTO tokens SELECT $1, name, $2, '' FROM users WHERE name = $3 AND role = $4 AND hash = $5",
                HashToken(token), expires_ms, account.user.name, NameOf(account.user.role), account.hash);
  });
}

std::optional<Grant> Accounts::FindToken(std::string_view token) {
  const auto read = [](const Row& row) { return Grant{UserIn(row), row.Integer(2), row.Text(3)}; };
  return OnlyOne(database_->Query(read,
                                  "SELECT name, role, expires_ms, server FROM tokens JOIN users USING (name)"
                                  " WHERE tokens.hash = $1 AND expires_ms > $2",
                                  HashToken(token), NowMillis()));
}

bool Accounts::ClaimToken(std::string_view token, const std::string& server) {
  return database_->Execute("UPDATE tokens SET server = $1 WHERE hash = $2 AND server IN ('', $1)", server,
                            HashToken(token)) > 0;
}

void Accounts::DropToken(std::string_view token) {
  database_->Execute("DELETE FROM tokens WHERE hash = $1", HashToken(token));
}

}  // namespace mirrorlake::catalog

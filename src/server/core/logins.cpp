#include "server/core/logins.h"

#include <sodium.h>

#include <algorithm>

#include "base/ids.h"
#include "base/pins.h"
#include "base/text.h"
#include "server/core/refusal.h"

namespace mirrorlake::server {
namespace {

constexpr std::chrono::minutes kThrottleTime{1};
constexpr int kFailuresPerName = 5;
constexpr int kFailuresPerAddress = 50;
constexpr std::chrono::seconds kLongestWaitToHash{10};
constexpr std::size_t kLongestNameKept = 256;

std::optional<std::string_view> After(std::string_view scheme, std::string_view authorization) {
  if (!EqualsIgnoringCase(authorization.substr(0, scheme.size()), scheme)) return std::nullopt;
  return authorization.substr(scheme.size());
}

/// The cause of a failure names the catalog's place, which is not for those who have not logged in.
auto Discreetly(const auto& look) {
  try {
    return look();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIo) throw;
    Refuse(Refusal::Cause::kUnavailable, "The server cannot reach its catalog");
  }
}

}  // namespace

std::optional<Credentials> BasicCredentials(std::string_view authorization) {
  const std::optional<std::string_view> encoded = After("Basic ", authorization);
  if (!encoded) return std::nullopt;
  std::string pair(encoded->size(), '\0');
  std::size_t size = 0;
  // Go's clients leave the padding out.
  sodium_base642bin(reinterpret_cast<unsigned char*>(pair.data()), pair.size(), encoded->data(), encoded->size(), "=",
                    &size, nullptr, sodium_base64_VARIANT_ORIGINAL_NO_PADDING);
  pair.resize(size);
  const std::size_t colon = std::min(pair.find(':'), pair.size());
  return Credentials{pair.substr(0, colon), pair.substr(std::min(colon + 1, pair.size()))};
}

void RefuseForeignSession() {
  Refuse(Refusal::Cause::kUnauthenticated,
         "This token's session is on another server, or on one that has stopped. Log in again");
}

std::string NewSecret() {
  std::string bits(32, '\0');
  if (sodium_init() < 0) Fail(ErrorKind::kInternal, "libsodium cannot start");
  randombytes_buf(bits.data(), bits.size());
  return ToHex(bits);
}

void Logins::CheckThrottle(const std::string& name, const std::string& address) {
  const std::scoped_lock lock(mutex_);
  const auto is_same = [&](const Failure& each) { return each.address == address && each.name == name; };
  if (std::ranges::count_if(failures_, is_same) >= kFailuresPerName ||
      std::ranges::count(failures_, address, &Failure::address) >= kFailuresPerAddress)
    Refuse(Refusal::Cause::kBusy, "Too many logins have failed. Try again in a minute");
}

catalog::Account Logins::Verify(const Credentials& credentials, const std::string& address) {
  const std::string name = Lowercase(credentials.name.substr(0, kLongestNameKept));
  CheckThrottle(name, address);
  if (!hashing_.try_acquire_for(kLongestWaitToHash)) Refuse(Refusal::Cause::kBusy, "Too many are logging in at once");
  const Pin release(nullptr, [&](void*) { hashing_.release(); });
  // Guesses that were sent together have all passed the first check.
  CheckThrottle(name, address);
  if (std::optional<catalog::Account> account =
          Discreetly([&] { return accounts_.Verify(name, credentials.password); }))
    return *std::move(account);
  metrics_.Add("login_failures_total");
  const std::scoped_lock lock(mutex_);
  failures_.push_back({Now(), address, name});
  Refuse(Refusal::Cause::kUnauthenticated, "The user name or the password is wrong");
}

Login Logins::LogIn(const Credentials& credentials, const std::string& address) {
  const catalog::Account account = Verify(credentials, address);
  Login login{account.user, NewSecret(), NowMillis() + std::chrono::milliseconds(limits_.token_time).count()};
  accounts_.AddToken(login.token, account, login.expires_ms);
  return login;
}

Login Logins::Check(std::string_view authorization) {
  const std::string token(After("Bearer ", authorization).value_or(After("_dremio", authorization).value_or("")));
  if (token.empty())
    Refuse(Refusal::Cause::kUnauthenticated, "Log in first, and send the token as Authorization: Bearer");
  const std::optional<catalog::Grant> grant = Discreetly([&] { return accounts_.FindToken(token); });
  if (!grant) Refuse(Refusal::Cause::kUnauthenticated, "The token is unknown or has expired. Log in again");
  return {grant->user, token, grant->expires_ms, !grant->server.empty() && grant->server != server_id_};
}

bool Logins::Knows(const std::string& token) { return accounts_.FindToken(token).has_value(); }

void Logins::Claim(const std::string& token) {
  if (!accounts_.ClaimToken(token, server_id_)) RefuseForeignSession();
}

void Logins::End(const std::string& token) { accounts_.DropToken(token); }

void Logins::Sweep() {
  const std::scoped_lock lock(mutex_);
  while (!failures_.empty() && failures_.front().time + kThrottleTime < Now()) failures_.pop_front();
}

}  // namespace mirrorlake::server

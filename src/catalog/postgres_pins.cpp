#include "catalog/postgres_pins.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/every.h"

namespace mirrorlake::catalog {
namespace {

/// A lock outlives its pin by up to this, since the next statement most often wants the same.
constexpr std::chrono::milliseconds kLinger{250};
const std::string kLocks = R"sql(
  SELECT key FROM (SELECT (classid::BIGINT << 32) | objid::BIGINT AS key FROM pg_locks
                   WHERE locktype = 'advisory' AND objsubid = 1
                     AND database = (SELECT oid FROM pg_database WHERE datname = current_database())) AS locks
)sql";

/// For a chore that a lost connection has done already.
void IgnoringFailure(const auto& chore) noexcept {
  try {
    chore();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

class PostgresPins final : public Pins {
 public:
  explicit PostgresPins(std::shared_ptr<Postgres> catalog) : catalog_(std::move(catalog)) {
    catalog_->Watch([this] { Lapse(); }, [this] { CheckNoneLapsed(); });
  }

  Pin Hold(Key key) override {
    if (Pin pin = Known(key)) return pin;
    return catalog_->Use([&](Sql& sql) {
      if (Pin pin = Known(key)) return pin;
      sql.Execute("SELECT pg_advisory_lock_shared($1)", key);
      const std::scoped_lock lock(mutex_);
      return locked_[key] = std::make_shared<Key>(key);
    });
  }

  std::set<Key> Held() override {
    UnlockUnused();
    return {std::from_range, catalog_->Query(FirstInteger, kLocks + "WHERE key >= 0")};
  }

  Pin TryTurn(std::string_view name) override {
    const Key key = KeyOfTurn(name);
    const auto end = [key](PostgresPins* pins) { IgnoringFailure([&] { pins->EndTurn(key); }); };
    // A connection never stands in its own way.
    const bool is_ours = catalog_->Use([&](Sql& sql) {
      return !turns_.contains(key) && sql.Query(FirstText, "SELECT pg_try_advisory_lock($1)", key).at(0) == "t" &&
             turns_.insert(key).second;
    });
    return is_ours ? Pin(this, end) : nullptr;
  }

  bool IsTurnTaken(std::string_view name) override {
    return !catalog_->Query(FirstInteger, kLocks + "WHERE key = $1", KeyOfTurn(name)).empty();
  }

 private:
  static Key KeyOfTurn(std::string_view name) { return -KeyOf(name); }

  Pin Known(Key key) {
    const std::scoped_lock lock(mutex_);
    const auto known = locked_.find(key);
    return known != locked_.end() ? known->second : nullptr;
  }

  void EndTurn(Key key) {
    catalog_->Use([&](Sql& sql) {
      turns_.erase(key);
      sql.Execute("SELECT pg_advisory_unlock($1)", key);
    });
  }

  void UnlockUnused() {
    catalog_->Use([&](Sql& sql) {
      std::vector<Key> unused;
      std::unique_lock lock(mutex_);
      for (const auto& [key, pin] : locked_) {
        if (pin.use_count() == 1) unused.push_back(key);
      }
      for (const Key key : unused) locked_.erase(key);
      lock.unlock();
      for (const Key key : unused) sql.Execute("SELECT pg_advisory_unlock_shared($1)", key);
    });
  }

  void Lapse() {
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, pin] : std::exchange(locked_, {})) lapsed_.emplace_back(pin);
  }

  void CheckNoneLapsed() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(lapsed_, [](const std::weak_ptr<void>& pin) { return pin.expired(); });
    if (lapsed_.empty()) return;
    Fail(ErrorKind::kIo,
         "The connection to {} was lost, so nothing was committed. Try again once the statements and transactions that "
         "were running then have ended",
         catalog_->Name());
  }

  std::shared_ptr<Postgres> catalog_;
  std::set<Key> turns_;  ///< Only for whoever is using the connection.
  std::mutex mutex_;     ///< It is taken after the connection, if both are.
  std::map<Key, Pin> locked_;
  std::vector<std::weak_ptr<void>> lapsed_;
  std::jthread sweeper_ = Every(kLinger, [this] { IgnoringFailure([&] { UnlockUnused(); }); });
};

}  // namespace

std::unique_ptr<Pins> PinsIn(std::shared_ptr<Postgres> catalog) {
  return std::make_unique<PostgresPins>(std::move(catalog));
}

}  // namespace mirrorlake::catalog

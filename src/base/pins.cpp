#include "base/pins.h"

#include <chrono>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "base/digest.h"
#include "base/open_file.h"

namespace mirrorlake {
namespace {

constexpr Pins::Key kFirstName = Pins::Key{1} << 60;
constexpr Pins::Key kEnd = 2 * kFirstName;
/// With a free byte between them, the system never merges two locks into one.
constexpr off_t kStride = 2;

/// From `first` up to `end`.
flock Range(short type, Pins::Key first, Pins::Key end) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = first * kStride, .l_len = ((end - first) * kStride) - 1};
}

/// Turns lie above all keys.
flock RangeOfTurn(std::string_view name) {
  const Pins::Key key = Pins::KeyOf(name) + kFirstName;
  return Range(F_WRLCK, key, key + 1);
}

class FilePins final : public Pins {
 public:
  explicit FilePins(const Path& file) : holder_(file, O_RDONLY | O_CREAT) {}

  Pin Hold(Key key) override {
    {
      const std::scoped_lock lock(mutex_);
      flock range = Range(F_RDLCK, key, key + 1);
      if (!counts_.contains(key) && ::fcntl(holder_.descriptor(), F_OFD_SETLK, &range) != 0)
        FailOn(holder_.path(), "lock");
      ++counts_[key];
    }
    return {this, [key](FilePins* pins) { pins->Release(key); }};
  }

  std::set<Key> Held() override {
    // Locks show only to another opening of the file, and each probe tells of just one.
    const OpenFile probe(holder_.path(), O_RDONLY);
    std::set<Key> held;
    for (std::vector<std::pair<Key, Key>> unknown = {{0, kEnd}}; !unknown.empty();) {
      const auto [first, end] = unknown.back();
      unknown.pop_back();
      if (first >= end) continue;
      flock range = Range(F_WRLCK, first, end);
      if (::fcntl(probe.descriptor(), F_OFD_GETLK, &range) != 0) FailOn(probe.path(), "lock");
      if (range.l_type == F_UNLCK) continue;
      if (range.l_len != 1) Fail(ErrorKind::kIo, "Cannot use {}: another program has locked it", probe.path().string());
      const Key key = range.l_start / kStride;
      held.insert(key);
      unknown.insert(unknown.end(), {{first, key}, {key + 1, end}});
    }
    return held;
  }

  Pin TryTurn(std::string_view name) override {
    // Its own opening of the file, so that threads too exclude each other.
    const auto turn = std::make_shared<OpenFile>(holder_.path(), O_RDWR);
    flock range = RangeOfTurn(name);
    if (::fcntl(turn->descriptor(), F_OFD_SETLK, &range) == 0) return turn;
    if (errno != EAGAIN && errno != EACCES) FailOn(turn->path(), "lock");
    return nullptr;
  }

  bool IsTurnTaken(std::string_view name) override {
    flock range = RangeOfTurn(name);
    return ::fcntl(holder_.descriptor(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
  }

 private:
  void Release(Key key) noexcept {
    const std::scoped_lock lock(mutex_);
    const auto count = counts_.find(key);
    if (--count->second > 0) return;
    counts_.erase(count);
    flock range = Range(F_UNLCK, key, key + 1);
    ::fcntl(holder_.descriptor(), F_OFD_SETLK, &range);
  }

  OpenFile holder_;
  std::mutex mutex_;
  std::map<Key, int> counts_;
};

}  // namespace

Pins::Key Pins::KeyOf(std::string_view name) {
  return kFirstName + static_cast<Key>(Digest::Of(name).low % kFirstName);
}

Pin Pins::TakeTurn(std::string_view name) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  Pin turn;
  while (!(turn = TryTurn(name)) && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(200us);
  return turn;
}

std::unique_ptr<Pins> PinsIn(const Path& file) { return std::make_unique<FilePins>(file); }

}  // namespace mirrorlake

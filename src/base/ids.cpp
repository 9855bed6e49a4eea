#include "base/ids.h"

#include <chrono>
#include <format>
#include <limits>
#include <random>

namespace mirrorlake {
namespace {

std::mt19937_64& Generator() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return generator;
}

}  // namespace

std::string NewUuid() {
  const std::uint64_t high = Generator()();
  const std::uint64_t low = Generator()();
  return std::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32, (high >> 16) & 0xFFFF, high & 0xFFF,
                     0x8000 | (low >> 50), low & 0xFFFF'FFFF'FFFF);
}

std::int64_t NewRandomId() {
  return std::uniform_int_distribution<std::int64_t>(1, std::numeric_limits<std::int64_t>::max())(Generator());
}

std::int64_t NowMillis() { return NowMicros() / 1000; }

std::int64_t NowMicros() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

}  // namespace mirrorlake

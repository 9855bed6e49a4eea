#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <random>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/file_system.h"
#include "base/ids.h"

namespace mirrorlake {

/// A new folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder() { std::filesystem::create_directory(path_); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  Path operator/(std::string_view name) const { return path_ / name; }

 private:
  Path path_ = std::filesystem::temp_directory_path() / ("mirrorlake-test-" + NewUuid());
};

/// Whether `action` throws an `Error` of this kind with `part` in its message.
inline testing::AssertionResult Fails(ErrorKind kind, std::string_view part, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    const bool matches = error.kind() == kind && std::string_view(error.what()).find(part) != std::string_view::npos;
    return testing::AssertionResult(matches) << "kind " << static_cast<int>(error.kind()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// Random choices that are the same in every run with one seed.
class Dice {
 public:
  explicit Dice(unsigned seed) : generator_(seed) {}

  std::size_t Below(std::size_t limit) { return generator_() % limit; }
  int Between(int low, int high) {
    return low + static_cast<int>(generator_() % static_cast<unsigned>(high - low + 1));
  }
  const auto& Pick(const auto& items) { return items[Below(std::size(items))]; }

 private:
  std::mt19937 generator_;
};

}  // namespace mirrorlake

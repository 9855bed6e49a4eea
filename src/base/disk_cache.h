#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "base/file_system.h"

namespace mirrorlake {

/// Keeps values that never change in a folder, and drops those that were used longest ago. A value that is damaged or
/// cannot be kept is just missing. Thread-safe, and shared between processes.
class DiskCache {
 public:
  /// Each process beyond the first may add a tenth to `most_bytes`.
  DiskCache(Path folder, std::int64_t most_bytes) : folder_(std::move(folder)), most_bytes_(most_bytes) {}

  std::optional<std::string> Find(std::string_view key) const;
  void Put(std::string_view key, std::string_view value);

 private:
  void TrimTo(std::int64_t bytes) const;

  Path folder_;
  std::int64_t most_bytes_;
  std::atomic<std::int64_t> room_ = 0;  ///< What may be added before the folder is looked at again.
};

}  // namespace mirrorlake

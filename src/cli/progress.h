#pragma once

#include <chrono>

namespace mirrorlake::cli {

/// The progress bar of one statement, on standard error. It appears only once the statement has proved long, and is
/// erased with this object.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Show(double share_done);

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kDelay{500};

  Clock::time_point start_ = Clock::now();
  Clock::time_point next_drawing_ = start_ + kDelay;
  bool visible_ = false;
};

}  // namespace mirrorlake::cli

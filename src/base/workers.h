#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <vector>

namespace mirrorlake {

/// Runs the steps of a loop on several threads, the caller's among them.
struct Workers {
  std::size_t threads = 1;
  /// Called before each step. It throws to cancel.
  std::function<void()> check = [] {};

  /// `step` gets its number, and that of its thread. A failure ends the loop, and is thrown once all threads are done.
  void ForEach(std::size_t steps, const std::function<void(std::size_t, std::size_t)>& step) const {
    std::atomic<std::size_t> next = 0;
    const auto work = [&](std::size_t thread) {
      try {
        for (std::size_t i = next++; i < steps; i = next++) {
          check();
          step(i, thread);
        }
      } catch (...) {
        next = steps;
        throw;
      }
    };
    std::vector<std::future<void>> helpers;
    for (std::size_t thread = 1; thread < std::min(threads, steps); ++thread)
      helpers.push_back(std::async(std::launch::async, work, thread));
    work(0);
    for (std::future<void>& helper : helpers) helper.get();
  }
};

}  // namespace mirrorlake

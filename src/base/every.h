#pragma once

#include <chrono>
#include <concepts>
#include <condition_variable>
#include <thread>

namespace mirrorlake {

/// Does the chore after each interval, on a thread of its own, for as long as the result lives.
std::jthread Every(std::chrono::milliseconds interval, std::invocable auto chore) {
  return std::jthread([interval, chore = std::move(chore)](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    while (!never.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) chore();
  });
}

}  // namespace mirrorlake

#pragma once

#include "base/error.h"

namespace mirrorlake::server {

/// The server turns a call away before the lake has seen it.
class Refusal : public std::runtime_error {
 public:
  enum class Cause : std::uint8_t { kUnauthenticated, kTooLarge, kBusy, kUnavailable };

  Refusal(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

template <class... Args>
[[noreturn]] void Refuse(Refusal::Cause cause, std::format_string<Args...> format, Args&&... args) {
  throw Refusal(cause, std::format(format, std::forward<Args>(args)...));
}

}  // namespace mirrorlake::server

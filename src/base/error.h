#pragma once

#include <cstdint>
#include <format>
#include <stdexcept>
#include <string>
#include <utility>

namespace mirrorlake {

/// Callers decide on the kind, never on the message.
enum class ErrorKind : std::uint8_t {
  kInvalid,      ///< The statement or its data is wrong.
  kUnsupported,  ///< Valid input that we refuse by name.
  kDenied,       ///< The user may not do this.
  kNotFound,     ///< Of an id or a path. What SQL does not find is `kInvalid`.
  kConflict,     ///< Another writer changed the same thing first; nothing was applied.
  kCancelled,
  kIo,       ///< The operating system refused a read or a write.
  kCorrupt,  ///< A stored file does not hold what it should.
  kInDoubt,  ///< The system failed at the very point of a commit, which may have happened.
  kInternal,
};

/// The one exception type of the public API. The message names the cause, for a person to read.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }
  /// Nothing may be tried again or instead: the user wants no more, or the change may have been made.
  bool EndsAllWork() const { return kind_ == ErrorKind::kCancelled || kind_ == ErrorKind::kInDoubt; }

 private:
  ErrorKind kind_;
};

template <class... Args>
[[noreturn]] void Fail(ErrorKind kind, std::format_string<Args...> format, Args&&... args) {
  throw Error(kind, std::format(format, std::forward<Args>(args)...));
}

}  // namespace mirrorlake

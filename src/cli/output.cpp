#include "cli/output.h"

#include <poll.h>
#include <sys/ioctl.h>

#include <cerrno>

namespace mirrorlake::cli {
namespace {

/// Returns zero, or the number of the error.
int WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd ready{.fd = descriptor, .events = POLLOUT};
      ::poll(&ready, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace

void Output::Flush() {
  const int error = WriteAll(STDOUT_FILENO, buffer_);
  buffer_.clear();
  if (error != 0) throw OutputFailure(error, std::generic_category(), "Cannot write to standard output");
}

void WriteToStandardError(std::string_view text) { WriteAll(STDERR_FILENO, text); }

std::optional<std::size_t> TerminalWidth(int descriptor) {
  constexpr std::size_t kUsualWidth = 80;
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : kUsualWidth;
}

}  // namespace mirrorlake::cli

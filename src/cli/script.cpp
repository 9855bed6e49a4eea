#include "cli/script.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace mirrorlake::cli {

Script::Script(const ScriptOption& option) {
  if (!option.is_file) {
    splitter_.Feed(option.value);
    splitter_.Close();
    return;
  }
  const bool is_input = option.value == "-";
  name_ = is_input ? "standard input" : option.value;
  struct stat status{};
  if (!is_input && ::stat(name_.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) FailToRead(EISDIR);
  descriptor_ = is_input ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(name_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) FailToRead(errno);
}

Script::~Script() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void Script::FailToRead(int error) const {
  Fail(ErrorKind::kIo, "Cannot read {}: {}", name_, std::generic_category().message(error));
}

std::optional<std::string> Script::Next() {
  while (!IsAtEnd() && !ahead_) ReadMore();
  return std::exchange(ahead_, std::nullopt);
}

bool Script::IsAtEnd() {
  if (!ahead_) ahead_ = splitter_.Next();
  return !ahead_ && descriptor_ < 0;
}

void Script::ReadMore() {
  std::array<char, std::size_t{64} << 10> chunk;
  const ssize_t count = ::read(descriptor_, chunk.data(), chunk.size());
  if (count > 0) {
    splitter_.Feed({chunk.data(), static_cast<std::size_t>(count)});
  } else if (count == 0) {
    ::close(std::exchange(descriptor_, -1));
    splitter_.Close();
  } else if (errno == EAGAIN) {
    pollfd ready{.fd = descriptor_, .events = POLLIN};
    ::poll(&ready, 1, -1);
  } else if (errno != EINTR) {
    FailToRead(errno);
  }
}

}  // namespace mirrorlake::cli

#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/error.h"

namespace mirrorlake {

/// Throws what `errno` says.
[[noreturn]] inline void FailOn(const std::filesystem::path& path, std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  Fail(ErrorKind::kIo, "Cannot {} {}: {}", action, path.string(), cause);
}

/// Owns a descriptor.
class OpenFile {
 public:
  OpenFile(std::filesystem::path path, int flags)
      : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) FailOn(path_, (flags & O_CREAT) != 0 ? "create" : "open");
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { ::close(descriptor_); }

  const std::filesystem::path& path() const { return path_; }
  int descriptor() const { return descriptor_; }

  void Sync() const {
    if (::fsync(descriptor_) != 0) FailOn(path_, "write");
  }

 private:
  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace mirrorlake

#pragma once

#include <optional>
#include <string>

#include "cli/options.h"
#include "sql/splitter.h"

namespace mirrorlake::cli {

/// The statements of a `-c`, a `-f` or standard input. A file that cannot be read is a `kIo` error.
class Script {
 public:
  explicit Script(const ScriptOption& option);
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;
  ~Script();

  /// Waits for no more input than the statement takes, so that a program can hold a dialogue through pipes.
  std::optional<std::string> Next();
  /// False if more statements may yet arrive.
  bool IsAtEnd();

 private:
  [[noreturn]] void FailToRead(int error) const;
  void ReadMore();

  std::string name_;
  int descriptor_ = -1;  ///< Negative once there is no more to read.
  sql::Splitter splitter_;
  std::optional<std::string> ahead_;
};

}  // namespace mirrorlake::cli

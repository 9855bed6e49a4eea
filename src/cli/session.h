#pragma once

#include <optional>
#include <string_view>

#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "lake/lake.h"

namespace mirrorlake::cli {

/// Runs statements on one connection, and prints their results and errors in the chosen format.
class Session {
 public:
  Session(Lake& lake, const Options& options, bool interactive);

  const std::string& reference() const { return connection_.reference(); }
  /// False if the statement failed. Its answer is flushed either way. Throws `OutputFailure`.
  bool Run(std::string_view statement, bool is_last = false);

 private:
  bool Print(const Result& result);
  void PrintForPeople(const Result& result);
  void PrintError(std::string_view message);

  Connection connection_;
  Format format_;
  bool interactive_;
  Output output_;
  std::optional<Progress> progress_;  ///< Set while a statement runs.
};

/// Writes a message to standard error as `Error: ...`, with its lines kept and other control characters escaped.
void ReportError(std::string_view message);

}  // namespace mirrorlake::cli

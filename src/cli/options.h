#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "lake/share.h"

namespace mirrorlake::cli {

enum class Command : std::uint8_t { kShell, kMaintain, kShare, kRelocate };
enum class Format : std::uint8_t { kTable, kCsv, kJson, kReport };

/// One `-c` or `-f`.
struct ScriptOption {
  bool is_file = false;
  std::string value;
};

struct Options {
  Command command = Command::kShell;
  std::string lake;
  std::vector<ScriptOption> scripts;  ///< In the order of the command line.
  std::string reference = "main";
  Format format = Format::kTable;
  bool keep_going = false;
  bool keeps_watch = false;
  Sharing sharing;
};

/// The options, or the status to exit with after the help, the version or a mistake has been printed.
std::variant<Options, int> ParseOptions(int argc, char** argv);

}  // namespace mirrorlake::cli

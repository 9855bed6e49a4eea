#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "lake/share.h"

namespace mirrorlake::cli {

enum class Format : std::uint8_t { kTable, kCsv, kJson, kReport };

/// One `-c` or `-f`.
struct ScriptOption {
  bool is_file = false;
  std::string value;
};

struct Options {
  std::string lake;
  std::vector<ScriptOption> scripts;  ///< In the order of the command line.
  std::string reference = "main";
  Format format = Format::kTable;
  bool keep_going = false;
  bool maintains = false;  ///< `mirrorlake maintain`, which runs no statements.
  bool keeps_watch = false;
  std::optional<Sharing> sharing;  ///< `mirrorlake share`, likewise.
};

/// The options, or the status to exit with after the help, the version or a mistake has been printed.
std::variant<Options, int> ParseOptions(int argc, char** argv);

}  // namespace mirrorlake::cli

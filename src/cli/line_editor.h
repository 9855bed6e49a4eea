#pragma once

#include <cstdint>
#include <memory>
#include <string>

struct editline;
struct history;

namespace mirrorlake::cli {

/// Reads lines from the terminal, with editing, and a history that all shells share in `~/.mirrorlake_history`.
class LineEditor {
 public:
  enum class Outcome : std::uint8_t { kLine, kCancelled, kEnd };
  struct Input {
    Outcome outcome = Outcome::kEnd;
    std::string line;  ///< With its newline.
  };

  LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  Input Read(std::string prompt);
  /// If the file cannot be written, the history lasts only as long as this object.
  void Remember(const std::string& entry);

 private:
  static char* PromptOf(editline* editor);

  std::string prompt_;
  std::string history_file_;  ///< Empty if there is none to use.
  std::unique_ptr<struct history, void (*)(struct history*)> history_;
  std::unique_ptr<editline, void (*)(editline*)> editor_;
};

}  // namespace mirrorlake::cli

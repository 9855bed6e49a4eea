#include "cli/line_editor.h"

#include <fcntl.h>
#include <histedit.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "cli/unicode.h"

namespace mirrorlake::cli {
namespace {

constexpr int kEntriesKept = 1000;

/// Creates the file for its owner's eyes only. Empty if it cannot be had, or is a link to something like /dev/null.
std::string PrepareHistoryFile() {
  const char* home = std::getenv("HOME");
  if (home == nullptr) return {};
  const std::string path = std::string(home) + "/.mirrorlake_history";
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0) return {};
  struct stat status{};
  const bool is_usable =
      ::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && ::fchmod(descriptor, 0600) == 0;
  ::close(descriptor);
  return is_usable ? path : "";
}

EditLine* NewEditor() {
  UseUtf8Locale();
  // Results may be going to a file, where prompts do not belong.
  return el_init("mirrorlake", stdin, ::isatty(STDOUT_FILENO) != 0 ? stdout : stderr, stderr);
}

}  // namespace

LineEditor::LineEditor()
    : history_file_(PrepareHistoryFile()), history_(history_init(), history_end), editor_(NewEditor(), el_end) {
  if (!history_ || !editor_) Fail(ErrorKind::kIo, "Cannot set up the terminal for line editing");
  HistEvent event{};
  ::history(history_.get(), &event, H_SETSIZE, kEntriesKept);
  ::history(history_.get(), &event, H_SETUNIQUE, 1);
  if (!history_file_.empty()) ::history(history_.get(), &event, H_LOAD, history_file_.c_str());

  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_PROMPT, PromptOf);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, ::history, history_.get());
  el_set(editor, EL_BIND, "^I", "ed-insert", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

char* LineEditor::PromptOf(editline* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return static_cast<LineEditor*>(self)->prompt_.data();
}

LineEditor::Input LineEditor::Read(std::string prompt) {
  prompt_ = std::move(prompt);
  el_resize(editor_.get());  // The window may have changed while a statement ran.
  int count = 0;
  errno = 0;
  const char* line = el_gets(editor_.get(), &count);
  if (line != nullptr) return {.outcome = Outcome::kLine, .line = line};
  return {.outcome = errno == EINTR ? Outcome::kCancelled : Outcome::kEnd};
}

void LineEditor::Remember(const std::string& entry) {
  HistEvent event{};
  if (!history_file_.empty()) {
    // Other shells may have added to the file.
    ::history(history_.get(), &event, H_CLEAR);
    ::history(history_.get(), &event, H_LOAD, history_file_.c_str());
  }
  ::history(history_.get(), &event, H_ENTER, entry.c_str());
  if (!history_file_.empty() && ::history(history_.get(), &event, H_SAVE, history_file_.c_str()) < 0)
    history_file_.clear();
}

}  // namespace mirrorlake::cli

#include "cli/interactive.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"
#include "cli/line_editor.h"
#include "cli/unicode.h"
#include "sql/secrets.h"
#include "sql/splitter.h"

namespace mirrorlake::cli {
namespace {

constexpr const char* kContinuation = "  ... ";
constexpr const char* kGreeting = "Mirrorlake " MIRRORLAKE_VERSION ". End statements with ; and type .help for help.\n";
constexpr const char* kHelp = R"(Statements are DuckDB's SQL. They may span lines, and end with a semicolon.

  CREATE TABLE t AS FROM 'file.parquet';
  ALTER TABLE t CREATE AGGREGATE REFLECTION r USING DIMENSIONS (a, b BY DAY) MEASURES (c (SUM, COUNT));
  ALTER TABLE t CREATE RAW REFLECTION r USING DISPLAY (*) PARTITION BY (month(b)) LOCALSORT BY (a);
  ALTER TABLE t REFRESH REFLECTIONS;
  EXPLAIN REFLECTIONS SELECT ...;
  CREATE BRANCH dev;  USE BRANCH dev;  SHOW DIFF main dev;  MERGE BRANCH dev INTO main;
  SHOW TABLES;  FROM sys.reflections;  FROM sys.jobs_recent;

Ctrl-C cancels a statement, Ctrl-R searches the history, and Ctrl-D or .quit leaves.
)";

std::string Trimmed(std::string_view text, std::string_view junk) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(junk)));
  return std::string(text.substr(0, text.find_last_not_of(junk) + 1));
}

/// The lines typed since the last time that no statement was pending, which make one entry of the history.
struct Entry {
  sql::Splitter splitter;
  std::string text;
  bool holds_secret = false;

  /// Returns the statements that the line completes.
  std::vector<std::string> Add(std::string_view line) {
    text += line;
    splitter.Feed(line);
    std::vector<std::string> statements;
    while (std::optional<std::string> statement = splitter.Next()) statements.push_back(*std::move(statement));
    holds_secret |= std::ranges::any_of(statements, sql::HoldsSecret);
    return statements;
  }
};

void TakeLine(std::string_view line, Entry& entry, LineEditor& editor, Session& session) {
  const std::vector<std::string> statements = entry.Add(line);
  if (!entry.splitter.pending()) {
    const std::string text = Trimmed(entry.text, " \t\r\n");
    if (!text.empty() && !entry.holds_secret) editor.Remember(text);
    entry = {};
  }
  for (const std::string& statement : statements) {
    if (!session.Run(statement)) break;  // The rest of the line may count on it.
  }
}

}  // namespace

void Converse(Session& session) {
  LineEditor editor;
  WriteToStandardError(kGreeting);
  Entry entry;
  while (true) {
    const bool is_pending = entry.splitter.pending();
    const LineEditor::Input input =
        editor.Read(is_pending ? kContinuation : std::format("lake@{}> ", Printable(session.reference())));
    if (input.outcome != LineEditor::Outcome::kLine) {
      WriteToStandardError("\n");
      if (input.outcome == LineEditor::Outcome::kEnd) return;
      entry = {};
      continue;
    }
    const std::string command = is_pending ? "" : Lowercase(Trimmed(input.line, " \t\r\n;"));
    if (command == ".quit" || command == ".exit" || command == "quit" || command == "exit" || command == "\\q") return;
    if (command == "help" || command.starts_with('.') || command.starts_with('\\')) {
      WriteToStandardError(kHelp);
    } else {
      TakeLine(input.line, entry, editor, session);
    }
  }
}

}  // namespace mirrorlake::cli

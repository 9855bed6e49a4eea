#include "cli/session.h"

#include <algorithm>
#include <ranges>

#include "cli/footer.h"
#include "cli/formats.h"
#include "cli/interrupts.h"
#include "cli/table.h"
#include "cli/unicode.h"

namespace mirrorlake::cli {
namespace {

/// Messages quote statements and data, which may hold anything.
void Tell(std::string_view label, std::string_view message) {
  std::string text(label);
  for (const auto part : std::views::split(message, '\n')) {
    std::string line(part.begin(), part.end());
    if (line.ends_with('\r')) line.pop_back();
    std::ranges::replace(line, '\t', ' ');  // Keeps a caret on the next line under its token.
    text.append(Printable(line)).push_back('\n');
  }
  WriteToStandardError(text);
}

}  // namespace

void ReportError(std::string_view message) {
  // DuckDB's messages come with a label of their own, such as "Binder Error:".
  const bool has_label = message.substr(0, message.find(':')).ends_with(" Error");
  Tell(has_label ? "" : "Error: ", message);
}

Session::Session(Lake& lake, const Options& options, bool interactive)
    : connection_(lake, options.reference), format_(options.format), interactive_(interactive) {
  if (!TerminalWidth(STDERR_FILENO)) return;
  connection_.OnProgress([this](double share_done) {
    if (progress_) progress_->Show(share_done);
  });
}

bool Session::Run(std::string_view statement, bool is_last) {
  const InterruptScope scope(connection_);
  bool succeeded = false;
  try {
    progress_.emplace();
    Result result;
    connection_.Execute({.statement = statement, .is_last = is_last}, result);
    progress_.reset();
    for (const std::string& notice : result.notices) Tell("Notice: ", notice);
    succeeded = Print(result);
  } catch (const Error& error) {
    progress_.reset();
    PrintError(error.what());
  }
  output_.Flush();
  return succeeded;
}

bool Session::Print(const Result& result) {
  Rows& rows = *result.rows;
  if (format_ == Format::kReport) return WriteReport(rows, result.job, output_);
  if (format_ == Format::kTable) {
    PrintForPeople(result);
    return true;
  }
  if (rows.kind() == Rows::Kind::kData || rows.kind() == Rows::Kind::kPlan) {
    (format_ == Format::kCsv ? WriteCsv : WriteJson)(rows, output_);
  }
  if (interactive_) {
    output_.Flush();
    WriteToStandardError(Footer(result, {}));
  }
  return true;
}

void Session::PrintForPeople(const Result& result) {
  Rows& rows = *result.rows;
  Elision elision;
  if (rows.kind() == Rows::Kind::kData) elision = WriteTable(rows, TerminalWidth(STDOUT_FILENO), output_);
  if (rows.kind() == Rows::Kind::kPlan) WritePlan(rows, output_);
  const bool has_news = rows.kind() == Rows::Kind::kData || rows.kind() == Rows::Kind::kChangeCount;
  if (has_news || interactive_) output_.Write(Footer(result, elision));
}

void Session::PrintError(std::string_view message) {
  if (format_ == Format::kReport) {
    WriteErrorReport(message, output_);
  } else {
    output_.Flush();
    ReportError(message);
  }
}

}  // namespace mirrorlake::cli

#include "cli/footer.h"

#include <charconv>
#include <cmath>
#include <format>

#include "base/text.h"
#include "cli/unicode.h"

namespace mirrorlake::cli {
namespace {

std::string Counted(std::int64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return std::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string Duration(double ms) {
  if (ms >= 1000) return std::format("{:.2f} s", ms / 1000);
  return std::format("{:.{}f} ms", ms, ms < 10 ? 2 : 0);
}

std::int64_t RowsWritten(Rows& rows) {
  const std::span<const Cell> cells = rows.Next();
  const std::string_view text = cells.empty() ? "" : cells.front().value_or("");
  std::int64_t count = 0;
  std::from_chars(text.begin(), text.end(), count);
  return count;
}

std::string Outcome(Rows& rows, const Elision& elision) {
  if (rows.kind() == Rows::Kind::kChangeCount) return Counted(RowsWritten(rows), "row") + " written";
  if (rows.kind() != Rows::Kind::kData) return "OK";
  std::vector<std::string> hidden;
  if (elision.rows > 0) hidden.push_back(Counted(elision.rows, "row"));
  if (elision.columns > 0) hidden.push_back(Counted(static_cast<std::int64_t>(elision.columns), "column"));
  const std::string count = Counted(rows.count(), "row");
  return hidden.empty() ? count : std::format("{} ({} not shown)", count, Join(hidden, " and "));
}

}  // namespace

std::string Footer(const Result& result, const Elision& elision) {
  const catalog::Job& job = result.job;
  std::vector<std::string> parts = {Outcome(*result.rows, elision), Duration(job.elapsed_ms)};
  const bool has_scanned = job.rows_total > 0 && !result.is_maintenance;
  if (!job.reflections.empty()) {
    parts.push_back(
        std::format("reflection{} {}", job.reflections.size() == 1 ? "" : "s", Join(job.reflections, ", ", Printable)));
    if (job.compensated) parts.back() += " and the rows that differ";
    if (job.staleness_ms > 0) parts.push_back(Duration(static_cast<double>(job.staleness_ms)) + " out of date");
  } else if (has_scanned) {
    parts.emplace_back("no reflection");
  }
  if (has_scanned) {
    // Rounded down, so that 100% means that nothing was read.
    const double per_mille =
        1000.0 * static_cast<double>(job.rows_total - job.rows_scanned) / static_cast<double>(job.rows_total);
    parts.push_back(std::format("{}% of rows skipped", std::floor(per_mille) / 10));
  }
  return Join(parts, " · ") + '\n';
}

}  // namespace mirrorlake::cli

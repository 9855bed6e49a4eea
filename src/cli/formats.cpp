#include "cli/formats.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/error.h"
#include "base/json_text.h"
#include "base/text.h"
#include "cli/interrupts.h"

namespace mirrorlake::cli {
namespace {

/// Calls `visit` with the cells of each row, starting with those of `batch`.
template <class Visit>
void ForEachRow(Rows& rows, std::span<const Cell> batch, const Visit& visit) {
  const std::size_t width = rows.columns().size();
  for (; !batch.empty(); batch = rows.Next()) {
    for (std::size_t start = 0; start < batch.size(); start += width) visit(batch.subspan(start, width));
    CheckInterrupt();
  }
}

template <class Items, class WriteItem>
void WriteWithCommas(const Items& items, Output& output, const WriteItem& write_item) {
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) output.Write(',');
    write_item(items[i], i);
  }
}

void WriteCsvField(std::string_view text, Output& output) {
  const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (text.empty() || std::ranges::any_of(text, is_special)) {
    output.Write(Quote(text, '"'));
  } else {
    output.Write(text);
  }
}

void WriteJobMember(const catalog::Job& job, Output& output) {
  output.Write(R"("job":{"id":)");
  AppendJsonString(job.id, output.buffer());
  output.Write(R"(,"reflections":[)");
  WriteWithCommas(job.reflections, output,
                  [&](const std::string& name, auto) { AppendJsonString(name, output.buffer()); });
  output.Write(']');
  if (job.staleness_ms > 0) output.Write(std::format(R"(,"staleness_ms":{})", job.staleness_ms));
  output.Write(std::format(R"(,"starflake":{},"rows_scanned":{},"rows_total":{},"elapsed_ms":{:.3f}}})", job.starflake,
                           job.rows_scanned, job.rows_total, job.elapsed_ms));
}

void WriteErrorMember(std::string_view message, Output& output) {
  output.Write(R"("error":{"message":)");
  AppendJsonString(message, output.buffer());
  output.Write('}');
}

}  // namespace

void WriteCsv(Rows& rows, Output& output) {
  WriteWithCommas(rows.columns(), output,
                  [&](const ResultColumn& column, auto) { WriteCsvField(column.name, output); });
  output.Write('\n');
  ForEachRow(rows, rows.Next(), [&](std::span<const Cell> row) {
    WriteWithCommas(row, output, [&](const Cell& cell, auto) {
      if (cell) WriteCsvField(*cell, output);
    });
    output.Write("\n");
  });
}

void WriteJson(Rows& rows, Output& output) {
  std::vector<ResultColumn> columns = rows.columns();
  const std::vector<std::string> keys = MakeJsonKeys(columns);
  std::string_view before = "{";
  output.Write('[');
  ForEachRow(rows, rows.Next(), [&](std::span<const Cell> row) {
    output.Write(std::exchange(before, ",\n{"));
    WriteWithCommas(row, output, [&](const Cell& cell, std::size_t i) {
      output.Write(keys[i]);
      AppendJsonValue(columns[i], cell, output.buffer());
    });
    output.Write("}");
  });
  output.Write("]\n");
}

bool WriteReport(Rows& rows, const catalog::Job& job, Output& output) {
  const std::span<const Cell> first = rows.Next();
  output.Write(R"({"columns":[)");
  WriteWithCommas(rows.columns(), output, [&](const ResultColumn& column, auto) {
    output.Write(R"({"name":)");
    AppendJsonString(column.name, output.buffer());
    output.Write(R"(,"type":)");
    AppendJsonString(column.type, output.buffer());
    output.Write('}');
  });
  output.Write(R"(],"rows":[)");
  std::optional<std::string> failure;
  try {
    std::string_view before = "[";
    ForEachRow(rows, first, [&](std::span<const Cell> row) {
      output.Write(std::exchange(before, ",["));
      WriteWithCommas(row, output, [&](const Cell& cell, auto) { AppendJsonText(cell, output.buffer()); });
      output.Write(']');
    });
  } catch (const Error& error) {
    failure = error.what();
  }
  output.Write("],");
  if (failure) {
    WriteErrorMember(*failure, output);
  } else {
    WriteJobMember(job, output);
  }
  output.Write("}\n");
  return !failure;
}

void WriteErrorReport(std::string_view message, Output& output) {
  output.Write('{');
  WriteErrorMember(message, output);
  output.Write("}\n");
}

}  // namespace mirrorlake::cli

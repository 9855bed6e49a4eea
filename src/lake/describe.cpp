#include "lake/describe.h"

#include <algorithm>

#include "base/text.h"
#include "lake/text_rows.h"
#include "sql/names.h"

namespace mirrorlake::lake {
namespace {

using engine::TableSummary;

std::vector<std::string> ColumnChanges(const TableSummary& before, const TableSummary& after) {
  const auto counterpart = [&](const TableSummary::Column& column, const TableSummary& table) {
    return std::ranges::find_if(table.columns, [&](const TableSummary::Column& each) {
      return before.uuid == after.uuid ? each.id == column.id : EqualsIgnoringCase(each.name, column.name);
    });
  };
  std::vector<std::string> changes;
  for (const TableSummary::Column& was : before.columns) {
    const auto is = counterpart(was, after);
    if (is == after.columns.end()) {
      changes.push_back("dropped " + was.name);
      continue;
    }
    if (is->name != was.name) changes.push_back(std::format("renamed {} to {}", was.name, is->name));
    if (is->definition != was.definition)
      changes.push_back(std::format("changed {} from {} to {}", is->name, was.definition, is->definition));
  }
  for (const TableSummary::Column& is : after.columns) {
    if (counterpart(is, before) == before.columns.end())
      changes.push_back(std::format("added {} {}", is.name, is.definition));
  }
  return changes;
}

TextCells DiffRow(engine::Session& session, const catalog::Difference& difference) {
  const auto& [before, after] = difference;
  const auto summarize = [&](const catalog::ContentPtr& side) {
    return side && side->kind == catalog::ContentKind::kTable ? std::optional(session.Summarize(*side)) : std::nullopt;
  };
  const auto rows = [](const std::optional<TableSummary>& side) {
    return side ? std::optional(std::to_string(side->rows)) : std::nullopt;
  };
  const std::optional<TableSummary> was = summarize(before);
  const std::optional<TableSummary> is = summarize(after);
  std::vector<std::string> details = was && is ? ColumnChanges(*was, *is) : std::vector<std::string>();
  const char* change = after ? "ADDED" : "DROPPED";
  if (before && after) {
    change = before->definition == after->definition ? "RENAMED" : "CHANGED";
    if (before->FullName() != after->FullName()) details.insert(details.begin(), "was named " + before->FullName());
  }
  const catalog::Content& content = after ? *after : *before;
  return {content.FullName(),
          std::string(NameOf(content.kind)),
          change,
          rows(was),
          rows(is),
          details.empty() ? std::nullopt : std::optional(Join(details, "; "))};
}

}  // namespace

std::unique_ptr<Rows> DiffRows(engine::Session& session, const catalog::Differences& differences) {
  std::vector<TextCells> rows;
  for (const auto& [id, difference] : differences) rows.push_back(DiffRow(session, difference));
  std::ranges::sort(rows);
  TextCells cells;
  for (const TextCells& row : rows) cells.insert(cells.end(), row.begin(), row.end());
  return TextRows(
      {{"name"}, {"type"}, {"change"}, CountColumn("rows_before"), CountColumn("rows_after"), {"schema_changes"}},
      std::move(cells));
}

std::string CreateStatementOf(engine::Session& session, const catalog::Content& dataset) {
  const std::string name = (dataset.source.empty() ? "" : QuoteName(dataset.source) + ".") + QuoteName(dataset.schema) +
                           "." + QuoteName(dataset.name);
  if (dataset.kind == catalog::ContentKind::kView)
    return std::format("CREATE VIEW {} {}", name, sql::AfterViewName(dataset.definition));
  const TableSummary table = session.Summarize(dataset);
  std::string sql = std::format("CREATE TABLE {} ({})", name, Join(table.columns, ", ", [](const auto& column) {
                                  return QuoteName(column.name) + " " + column.definition;
                                }));
  const auto quoted = [](const catalog::PartitionTerm& term) {
    return catalog::PartitionTerm{QuoteName(term.column), term.transform}.ToSql();
  };
  if (!table.layout.partition_by.empty())
    sql += std::format(" PARTITION BY ({})", Join(table.layout.partition_by, ", ", quoted));
  if (!table.layout.sort_by.empty())
    sql += std::format(" LOCALSORT BY ({})", Join(table.layout.sort_by, ", ", QuoteName));
  return sql;
}

}  // namespace mirrorlake::lake

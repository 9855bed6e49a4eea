#include "server/rest/json_rows.h"

#include <nlohmann/json.hpp>

#include "base/json_text.h"

namespace mirrorlake::server {

void JsonRows::Read(RowStream& rows) {
  columns_ = rows.columns();
  if (shape_ == Shape::kObjects) keys_ = MakeJsonKeys(columns_);
  while (starts_.size() <= most_rows_) {
    std::span<const Cell> cells = shape_ == Shape::kObjects ? rows.NextWithJson() : rows.Next();
    if (cells.empty()) return;
    for (; !cells.empty() && starts_.size() <= most_rows_; cells = cells.subspan(columns_.size()))
      Add(cells.first(columns_.size()));
  }
  rows.SkipAll();
}

void JsonRows::Add(std::span<const Cell> row) {
  const bool is_object = shape_ == Shape::kObjects;
  text_ += is_object ? '{' : '[';
  for (std::size_t i = 0; i < row.size(); ++i) {
    const Cell& cell = row[i];
    if (i > 0) text_ += ',';
    if (!is_object) {
      AppendJsonText(cell, text_);
      continue;
    }
    text_ += keys_[i];
    // DuckDB writes NaN in there, which is no JSON.
    if (cell && !columns_[i].parts.empty() && nlohmann::json::accept(*cell)) {
      text_ += *cell;
    } else {
      AppendJsonValue(columns_[i], cell, text_);
    }
  }
  text_ += is_object ? "}," : "],";
  starts_.push_back(text_.size());
  bytes_ = text_.size() + (starts_.size() * sizeof(std::size_t));
  if (bytes_ > limits_.results_mb * kMegabyte) {
    Fail(ErrorKind::kInvalid,
         "The result is over {} MB, the server's --max-results-mb. Flight SQL streams one of any size",
         limits_.results_mb);
  }
}

std::string JsonRows::Page(const std::string& others, std::size_t offset, std::size_t count) const {
  const std::size_t rows = starts_.size() - 1;
  const std::size_t first = std::min(offset, rows);
  std::string_view page = std::string_view(text_).substr(0, starts_[first + std::min(count, rows - first)]);
  page.remove_prefix(starts_[first]);
  if (!page.empty()) page.remove_suffix(1);
  return std::format(R"({{"rows":[{}],{})", page, std::string_view(others).substr(1));
}

void JsonRows::Close(const std::exception_ptr& failure) {
  if (!failure) return;
  std::string().swap(text_);
  starts_ = std::vector<std::size_t>{0};
}

}  // namespace mirrorlake::server

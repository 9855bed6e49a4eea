#include "base/json_text.h"

#include <algorithm>
#include <format>
#include <set>

#include "base/utf8.h"

namespace mirrorlake {
namespace {

void AppendJsonCharacter(std::string_view& text, std::string& output) {
  const std::string_view before = text;
  const std::optional<char32_t> decoded = TakeCodePoint(text);
  const std::uint32_t c = decoded.value_or(0xFFFD);
  const bool ends_lines_for_some = c == 0x85 || c == 0x2028 || c == 0x2029;
  if (c == '"' || c == '\\' || c == '\n') {
    output += '\\';
    output += c == '\n' ? 'n' : before.front();
  } else if (!decoded || c < 0x20 || ends_lines_for_some) {
    output += std::format("\\u{:04x}", c);
  } else {
    output += before.substr(0, before.size() - text.size());
  }
}

}  // namespace

void AppendJsonString(std::string_view text, std::string& output) {
  const auto is_plain = [](unsigned char c) { return c >= 0x20 && c < 0x80 && c != '"' && c != '\\'; };
  output += '"';
  while (!text.empty()) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
    output += text.substr(0, plain);
    text.remove_prefix(plain);
    if (!text.empty()) AppendJsonCharacter(text, output);
  }
  output += '"';
}

void AppendJsonText(const Cell& cell, std::string& output) {
  if (cell) {
    AppendJsonString(*cell, output);
  } else {
    output += "null";
  }
}

void AppendJsonValue(const ResultColumn& column, const Cell& cell, std::string& output) {
  // JSON has no number for nan or inf, and wants the zero that DuckDB leaves out of a DECIMAL(2,2).
  if (cell && column.is_number && cell->find('n') == std::string_view::npos) {
    const std::size_t sign = cell->starts_with('-') ? 1 : 0;
    output += cell->substr(0, sign);
    if (cell->substr(sign).starts_with('.')) output += '0';
    output += cell->substr(sign);
  } else if (cell && column.type == "BOOLEAN") {
    output += *cell;
  } else {
    AppendJsonText(cell, output);
  }
}

std::vector<std::string> MakeJsonKeys(std::vector<ResultColumn>& columns) {
  std::set<std::string> taken;
  std::vector<std::string> keys;
  for (ResultColumn& column : columns) {
    const std::string own = column.name;
    for (int number = 1; !taken.insert(column.name).second; ++number) column.name = std::format("{}_{}", own, number);
    AppendJsonString(column.name, keys.emplace_back());
    keys.back() += ':';
  }
  return keys;
}

}  // namespace mirrorlake

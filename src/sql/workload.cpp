#include "sql/workload.h"

#include "base/text.h"
#include "sql/cursor.h"

namespace mirrorlake::sql {
namespace {

/// Leaves out constants, and the signs and commas that come with them, so that lists of any length look alike.
Digest ShapeOf(std::string_view text) {
  std::string shape;
  for (Cursor cursor(text); !cursor.AtEnd(); cursor.Take()) {
    const Token& token = cursor.token();
    const bool is_constant = token.kind == Token::Kind::kString || token.kind == Token::Kind::kNumber;
    if (!is_constant && token.text != "," && token.text != "." && token.text != "-") shape.append(token.text) += ' ';
  }
  return Digest::Of(Lowercase(shape));
}

}  // namespace

void Workload::Add(std::string text, double weight) {
  const Digest own = Digest::Of(text);
  digest_ = DigestOf(digest_, own);
  const auto [entry, is_new] = entries_.try_emplace(own);
  auto& [shape, position] = entry->second;
  if (is_new) {
    shape = shape_places_.try_emplace(ShapeOf(text), shapes_.size()).first->second;
    if (shape == shapes_.size()) shapes_.emplace_back();
    position = shapes_[shape].size();
    shapes_[shape].push_back({std::move(text)});
  }
  shapes_[shape][position].weight += weight;
}

double WeightOf(const Workload::Shape& entries) {
  double weight = 0;
  for (const Workload::Entry& entry : entries) weight += entry.weight;
  return weight;
}

}  // namespace mirrorlake::sql

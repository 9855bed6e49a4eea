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

void Workload::Add(Entry entry) {
  const Digest own = DigestOf(entry.text, entry.search_path);
  digest_ = DigestOf(digest_, own);
  const auto [known, is_new] = entries_.try_emplace(own);
  auto& [shape, position] = known->second;
  if (!is_new) {
    shapes_[shape][position].weight += entry.weight;
    return;
  }
  shape = shape_places_.try_emplace(DigestOf(ShapeOf(entry.text), entry.search_path), shapes_.size()).first->second;
  if (shape == shapes_.size()) shapes_.emplace_back();
  position = shapes_[shape].size();
  shapes_[shape].push_back(std::move(entry));
}

double WeightOf(const Workload::Shape& entries) {
  double weight = 0;
  for (const Workload::Entry& entry : entries) weight += entry.weight;
  return weight;
}

}  // namespace mirrorlake::sql

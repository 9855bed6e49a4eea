#include "rewrite/signature.h"

namespace mirrorlake::rewrite {
namespace {

using namespace algebra;

void AddBit(const Expr& column, bool is_per_row, std::vector<ColumnBits>& bits) {
  const std::uint64_t bit = std::uint64_t{1} << (column->column.key % 64);
  bits[column->column.source].all |= bit;
  if (is_per_row) bits[column->column.source].per_row |= bit;
}

/// Leaves out the parts that `is_optional`.
template <class Test>
void AddColumns(const Expr& expr, bool is_per_row, const Test& is_optional, std::vector<ColumnBits>& bits) {
  if (is_optional(expr)) return;
  if (expr->op == Op::kColumn) AddBit(expr, is_per_row, bits);
  for (const Expr& arg : expr->args) AddColumns(arg, is_per_row && expr->op != Op::kAggregate, is_optional, bits);
}

template <class Test>
std::vector<ColumnBits> BitsOf(Block block, const Test& is_optional) {
  std::vector<ColumnBits> bits(block.sources.size());
  block.ForEachExpr([&](const Expr& expr) { AddColumns(expr, true, is_optional, bits); });
  return bits;
}

}  // namespace

ColumnBits ColumnsOffered(const Block& definition, std::size_t source) {
  return BitsOf(definition, [](const Expr&) { return false; })[source];
}

std::vector<ColumnBits> ColumnsNeeded(const Block& query, const Facts& facts) {
  // A column that equals another can be had from that one, and a count of one without NULLs from the count of rows.
  return BitsOf(query, [&](const Expr& part) {
    if (part->op == Op::kColumn) return facts.EqualTo(part).size() > 1;
    return part->op == Op::kAggregate && part->name == "count" && !part->distinct;
  });
}

}  // namespace mirrorlake::rewrite

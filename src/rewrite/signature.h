#pragma once

#include <cstdint>
#include <vector>

#include "algebra/block.h"
#include "algebra/implication.h"

/// The index of candidates: a test of a few instructions that rules out most reflections before they are even bound.
namespace mirrorlake::rewrite {

/// Sets of one table's columns. Each column is one bit, which it may share with others.
struct ColumnBits {
  std::uint64_t all = 0;
  std::uint64_t per_row = 0;  ///< Those read outside aggregates.

  bool Covers(const ColumnBits& needed) const { return (needed.all & ~all) == 0 && (needed.per_row & ~per_row) == 0; }
};

/// All that a materialization of this block knows of the columns of one source.
ColumnBits ColumnsOffered(const algebra::Block& definition, std::size_t source);

/// For each source of a query, the columns that any materialization standing in for it must know.
std::vector<ColumnBits> ColumnsNeeded(const algebra::Block& query, const algebra::Facts& facts);

}  // namespace mirrorlake::rewrite

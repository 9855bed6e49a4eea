#pragma once

#include "algebra/block.h"

namespace mirrorlake::spark {

/// An array of numbers by which a relation's rows sort into the order that DuckDB would give them.
inline constexpr const char* kOrderColumn = "row_order";

std::string ColumnName(std::uint64_t key);

/// Gives a relation with the `ColumnName` of each of these columns of a source, and the `kOrderColumn` if it is wanted.
using SourcePrinter = std::function<std::string(std::size_t source, const algebra::Exprs& columns, bool with_order)>;

/// A query whose columns have the `ColumnName` of their positions.
std::string BlockSql(const algebra::Block& block, const std::string& time_zone, bool with_order,
                     const SourcePrinter& print_source);

}  // namespace mirrorlake::spark

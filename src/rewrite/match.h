#pragma once

#include <optional>
#include <string>

#include "algebra/block.h"

namespace mirrorlake::rewrite {

/// A materialization, and the block whose result it holds.
struct Materialized {
  algebra::Block definition;
  algebra::Source source;
  /// The materialization's column for each output of the definition, as a column of source 0.
  algebra::Exprs columns;
};

struct Match {
  /// Gives the query's rows, reading the materialization in place of some sources.
  std::optional<algebra::Block> replacement;
  std::string reason;  ///< Why there is none.
};

/// View matching, after Goldstein and Larson: pair the sources, prove that every row asked for is stored, and restate
/// the rest of the query over the stored columns.
Match MatchBlock(const algebra::Block& query, const Materialized& stored, algebra::Evaluator& evaluator);

}  // namespace mirrorlake::rewrite

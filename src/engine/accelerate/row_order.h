#pragma once

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// How much the operators above care about the order of some rows. A reflection may hold them in another one.
struct RowOrder {
  enum class Need : uint8_t {
    kNone,
    kIfSorted,  ///< They are the result, where the ORDER BY of a view or a subquery still shows.
    kKept,      ///< It decides which rows come out, as under a LIMIT without ORDER BY.
    kFixed,     ///< It decides values, as under `first` or a sample, so nothing is rewritten.
  };

  Need need = Need::kIfSorted;
  /// With `kKept`, up to this many rows all come out, in whatever order.
  idx_t limit = 0;
};

/// What an operator asks of its inputs, given what is asked of it.
RowOrder OrderBelow(const LogicalOperator& op, RowOrder above);

/// If `op` is the check that DuckDB puts on top of a scalar subquery, the operator whose one input is the subquery.
LogicalOperator* ScalarSubqueryUnder(LogicalOperator& op);

}  // namespace mirrorlake::engine

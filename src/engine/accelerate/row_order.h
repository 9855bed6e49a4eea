#pragma once

#include "algebra/block.h"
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
  /// With `kNone`, set if only the first `limit` rows in the order of this column come out.
  std::optional<ColumnBinding> top_by;
  /// Not even how often a row comes matters, as in the subquery of IN or EXISTS.
  bool ignores_repeats = false;
};

/// What a block asks of its sources.
RowOrder OrderBelow(const algebra::Block& block, RowOrder above);

/// Whether `replacement` could be told from `query` by the order of its rows, if its materialization keeps none.
bool WouldShow(const algebra::Block& query, const algebra::Block& replacement, RowOrder order);

/// What an operator asks of its inputs, given what is asked of it.
RowOrder OrderBelow(const LogicalOperator& op, RowOrder above);

}  // namespace mirrorlake::engine

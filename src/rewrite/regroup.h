#pragma once

#include <string>

#include "algebra/block.h"
#include "rewrite/translator.h"

namespace mirrorlake::rewrite {

/// A materialization whose rows are groups, in the query's terms.
struct StoredGroups {
  const Block& definition;
  const Exprs& columns;
  bool is_joined = false;  ///< The query joins other sources to it.
  std::function<bool(const Expr& column)> is_never_null;
};

/// Restates the grouping, HAVING and outputs of `query`, whose predicates are already over the stored columns.
/// Returns why it cannot, or nothing.
std::string Regroup(const StoredGroups& stored, Translator& dimensions, Evaluator& evaluator, Block& query);

}  // namespace mirrorlake::rewrite

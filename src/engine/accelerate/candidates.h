#pragma once

#include "engine/accelerate/anchor.h"
#include "rewrite/choice.h"

namespace mirrorlake::engine {

/// A reflection's materialization, as the matcher and the lowering need it.
struct Usable {
  std::unique_ptr<Anchor> anchor;
  ScanTarget target;
  SourceHandle handle;
  rewrite::Materialized materialized;
};

/// A reflection on some of a query's tables.
struct Prospect {
  std::string name;
  std::shared_ptr<const Usable> usable;  ///< Null unless it is fresh, and then the verdict says why.
  rewrite::Verdict verdict;
};

bool IsFresh(ClientContext& context, const catalog::Reflection& reflection);

/// `tables` has the data version of each of the query's tables, by key.
std::vector<Prospect> FindProspects(ClientContext& context, const std::map<string, string>& tables);

}  // namespace mirrorlake::engine

#pragma once

#include "engine/accelerate/anchor.h"
#include "rewrite/materialized.h"

namespace mirrorlake::engine {

/// A reflection's materialization, as the matcher and the lowering need it.
struct Usable {
  std::unique_ptr<Anchor> anchor;
  ScanTarget target;
  SourceHandle handle;
  rewrite::Materialized materialized;
};

struct Opened {
  std::shared_ptr<const Usable> usable;
  std::string reason;         ///< Why there is none.
  bool is_for_today = false;  ///< It depends on `current_date`.
};

/// Binds the reflection's definition, and opens its materialization if that is still just what the definition gives.
Opened OpenReflection(ClientContext& context, const catalog::Reflection& reflection);

bool IsFresh(ClientContext& context, const catalog::Reflection& reflection);

}  // namespace mirrorlake::engine

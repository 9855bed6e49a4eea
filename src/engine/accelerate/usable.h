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

/// `table` holds the anchor's rows, or will.
std::shared_ptr<const Usable> MakeUsable(std::unique_ptr<Anchor> anchor, const catalog::Reflection& reflection,
                                         const TablePtr& table, const string& reference);

struct Opened {
  std::shared_ptr<const Usable> usable;
  std::string reason;         ///< Why there is none.
  bool is_invalid = false;    ///< No refresh can help.
  bool is_transient = false;  ///< See `Anchor`.
};

/// Binds the definition of a reflection of the reference in use, and opens its materialization if that is still just
/// what the definition gives.
Opened OpenReflection(ClientContext& context, const catalog::Reflection& reflection);

ReflectionHealth HealthOf(ClientContext& context, const catalog::Reflection& reflection);

}  // namespace mirrorlake::engine

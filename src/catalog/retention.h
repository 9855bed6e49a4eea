#pragma once

#include <set>

#include "catalog/catalog.h"

namespace mirrorlake::catalog {

/// How much history stays readable.
struct Retention {
  std::int64_t since_us = 0;      ///< Whatever was a reference's head at this time or later.
  std::int64_t last_commits = 1;  ///< And at least so many of each branch's latest.
};

/// The commits whose files must stay: those that `retention` names, and those from which a merge could start.
std::set<ObjectId> CommitsToRetain(Catalog& catalog, const Retention& retention);

}  // namespace mirrorlake::catalog

#pragma once

#include "base/rows.h"
#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// `result` is materialized. It becomes text as it is read.
std::unique_ptr<Rows> RowsOf(ClientContext& context, unique_ptr<QueryResult> result);

}  // namespace mirrorlake::engine

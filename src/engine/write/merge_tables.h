#pragma once

#include "engine/table/lake_table.h"

namespace mirrorlake::engine {

/// Writes the version that has what both sides changed since `base`. See `iceberg/merge.h`.
TablePtr MergeTables(ClientContext& context, const LakeTable& base, const LakeTable& ours, const LakeTable& theirs,
                     StagedFiles& staged);

}  // namespace mirrorlake::engine

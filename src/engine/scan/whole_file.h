#pragma once

#include "engine/scan/block_reader.h"

namespace mirrorlake::engine {

/// Visits the file's rows in order. Each chunk has all columns of `table` from the `first` on.
void ForEachChunk(ClientContext& context, const LakeTable& table, const iceberg::DataFile& file, idx_t first,
                  Caching caching, const std::function<void(DataChunk&)>& visit);

}  // namespace mirrorlake::engine

#pragma once

#include <duckdb/common/types/column/column_data_collection.hpp>

#include "engine/write/write_sink.h"

namespace mirrorlake::engine {

/// A table's rows in parts, which DuckDB moves to disk when memory is short.
using Pieces = std::vector<unique_ptr<ColumnDataCollection>>;

void AddToPieces(ClientContext& context, DataChunk& rows, Pieces& pieces);

inline constexpr idx_t kMostSampleRows = 8'000'000;

/// Learns the target's layout from as many of the rows as fit into a share of the memory limit, and writes its file.
/// `all_rows` are the table's, if the pieces have only some.
void TrainLayout(ClientContext& context, const WriteTarget& target, const Pieces& pieces, idx_t all_rows = 0);

}  // namespace mirrorlake::engine

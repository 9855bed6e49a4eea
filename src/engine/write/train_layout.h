#pragma once

#include <duckdb/common/types/column/column_data_collection.hpp>

#include "engine/write/write_layout.h"

namespace mirrorlake::engine {

/// A table's rows in parts, which DuckDB moves to disk when memory is short.
using Pieces = std::vector<unique_ptr<ColumnDataCollection>>;

/// Learns from as many of the rows as fit into a share of the memory limit, as cells.
layout::Learned TrainLayout(ClientContext& context, const LakeTable& table, const Lesson& lesson,
                            const Subjects& subjects, const Pieces& pieces);

}  // namespace mirrorlake::engine

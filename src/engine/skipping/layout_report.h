#pragma once

#include "engine/system_table.h"
#include "engine/table/lake_table.h"

namespace mirrorlake::engine {

/// Nothing if the table has no learned layout.
std::optional<LayoutReport> ReportLayout(ClientContext& context, const LakeTable& table);

}  // namespace mirrorlake::engine

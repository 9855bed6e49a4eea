#pragma once

#include "catalog/job_log.h"
#include "engine/system_table.h"

namespace mirrorlake::lake {

/// `sys.layouts` and `sys.layout_features`, for the tables and the reflections of one reference.
std::vector<engine::SystemTable> LayoutTables(catalog::JobLog& jobs);

}  // namespace mirrorlake::lake

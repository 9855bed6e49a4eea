#pragma once

#include "base/file_system.h"
#include "catalog/accounts.h"
#include "catalog/autonomy.h"
#include "catalog/job_log.h"
#include "engine/system_table.h"

namespace mirrorlake::lake {

/// The tables of the schema `sys`. Columns that Dremio also has keep its names.
std::vector<engine::SystemTable> SystemTables(const Storage& storage, catalog::JobLog& jobs,
                                              catalog::Accounts& accounts, catalog::Autonomy& autonomy);

}  // namespace mirrorlake::lake

#pragma once

#include "engine/engine.h"
#include "lake/home.h"
#include "lake/lake.h"
#include "lake/workloads.h"
#include "sql/statement.h"

namespace mirrorlake::lake {

/// Carries out OPTIMIZE TABLE, ROLLBACK TABLE or VACUUM CATALOG.
void RunUpkeepStatement(const Home& home, catalog::Catalog& catalog, engine::Session& session, Workloads& workloads,
                        const sql::UpkeepStatement& statement, Result& result);
/// Its columns, without running it.
std::unique_ptr<Rows> DescribeUpkeep(const sql::UpkeepStatement& statement);

}  // namespace mirrorlake::lake

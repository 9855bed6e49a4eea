#pragma once

#include "engine/engine.h"
#include "sql/statement.h"

namespace mirrorlake::lake {

/// Returns its summary.
std::string ManageEngines(catalog::Store& store, const engine::Session& session, const sql::ManageEngine& statement);

engine::SystemTable EnginesTable();

}  // namespace mirrorlake::lake

#pragma once

#include "engine/engine.h"
#include "lake/home.h"
#include "sql/statement.h"

namespace mirrorlake::lake {

/// Returns a sentence that says what was done.
std::string RunSourceStatement(const Home& home, catalog::Catalog& catalog, engine::Session& session,
                               const sql::SourceStatement& statement);

/// The query that lists them, be they the lake's or a source's.
sql::EngineStatement QueryFor(catalog::Catalog& catalog, engine::Session& session, const sql::ShowDatasets& show);

engine::SystemTable SourcesTable();

}  // namespace mirrorlake::lake

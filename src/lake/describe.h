#pragma once

#include "engine/engine.h"

/// Contents, as people read them.
namespace mirrorlake::lake {

/// The answer of SHOW DIFF.
std::unique_ptr<Rows> DiffRows(engine::Session& session, const catalog::Differences& differences);

/// Of a table or a view.
std::string CreateStatementOf(engine::Session& session, const catalog::Content& dataset);

}  // namespace mirrorlake::lake

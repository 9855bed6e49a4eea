#pragma once

#include "engine/engine.h"
#include "lake/text_rows.h"
#include "sql/statement.h"

namespace mirrorlake::lake {

/// Carries out a statement about branches and tags.
std::unique_ptr<Rows> RunReferenceStatement(catalog::Catalog& catalog, engine::Session& session,
                                            const std::string& source, const sql::ReferenceStatement& statement);

/// In the columns that MERGE BRANCH returns.
std::unique_ptr<Rows> MergeRows(TextCells cells);

}  // namespace mirrorlake::lake

#pragma once

#include "catalog/content.h"
#include "catalog/notes.h"
#include "catalog/source.h"
#include "engine/table/source_rows.h"

namespace mirrorlake::engine {

/// The stand-in for a table in a database, or null if there is none. Its version is never the same twice.
///
/// It goes by the columns that were last seen, so a query that reflections answer asks the database nothing. Any other
/// checks them before it runs, and fails in planning if they have changed. See `StatementState::describes_anew`.
TablePtr OpenDatabaseTable(ClientContext& context, catalog::Notes& notes, const catalog::Source& source,
                           const catalog::TableName& name);

}  // namespace mirrorlake::engine

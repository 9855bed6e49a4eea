#pragma once

#include "engine/catalog/versions.h"

/// DuckDB passes an AT clause down to a view's tables, but not to the macros and types that a view or a column's
/// default uses. These make up for that.
namespace mirrorlake::engine {

/// To be called with each table and view that a statement binds.
void NoteDataset(ClientContext& context, const Found& dataset, const CatalogEntry& entry);

/// Refuses a table at a time or a snapshot of no named reference, if it may be that of a view of another reference:
/// DuckDB does not tell which is meant.
void CheckRelativeVersion(ClientContext& context, const VersionedName& table);

/// Finds a macro or a type. One that a dataset of another reference may mean is taken from there if the reference in
/// use has none, and refused if the two differ.
Found FindCallee(ClientContext& context, const string& key, const string& name);

}  // namespace mirrorlake::engine

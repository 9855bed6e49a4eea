#pragma once

#include "engine/catalog/versions.h"

/// DuckDB passes a view's AT clause down to its tables, but not to its macros and types. These make up for that.
namespace mirrorlake::engine {

/// To be called with each view that a statement binds.
void NoteView(ClientContext& context, const Found& view);

/// Finds a macro or a type. One that a view of another reference may mean is taken from there if the reference in use
/// has none, and refused if the two differ.
Found FindCallee(ClientContext& context, const string& key, const string& name);

}  // namespace mirrorlake::engine

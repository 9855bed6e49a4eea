#pragma once

#include "engine/accelerate/prospects.h"

namespace mirrorlake::engine {

/// Adds `use_reflections`, and a setting `reflections.planning.<hint>` for each hint.
void RegisterSettings(DBConfig& config);

/// Rules out or prefers prospects as the session's settings and the statement's hints say. A statement's hint takes
/// the place of the session's of the same name.
void ApplyHints(ClientContext& context, std::vector<Prospect>& prospects);

/// Empty unless the session sends its queries to one.
string EngineSetting(ClientContext& context);

}  // namespace mirrorlake::engine

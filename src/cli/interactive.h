#pragma once

#include "cli/session.h"

namespace mirrorlake::cli {

/// Prompts for statements and runs them, until the user leaves.
void Converse(Session& session);

}  // namespace mirrorlake::cli

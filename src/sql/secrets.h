#pragma once

#include <string_view>

namespace mirrorlake::sql {

/// Whether a statement may spell out a credential, so that no history should keep it. It need not be valid SQL.
/// Of a plain query this reads only the first word.
bool HoldsSecret(std::string_view statement);

}  // namespace mirrorlake::sql

#pragma once

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// A function that cannot fail is run on a whole dictionary, including the entries of rows that a filter or a CASE has
/// ruled out. DuckDB takes that of every function that does not say otherwise, even those that parse JSON. This marks
/// all functions of text as able to fail, but for those known not to.
void MarkFallibleFunctions(DatabaseInstance& database);

/// As `Expression::CanThrow`, which overlooks some casts of text, such as that to JSON.
bool MayFail(const Expression& expression);

}  // namespace mirrorlake::engine

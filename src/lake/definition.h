#pragma once

#include "catalog/reflection.h"
#include "engine/engine.h"

namespace mirrorlake::lake {

/// Checks a definition as it was written against its dataset's columns. The result has their own spelling, and the
/// default measures filled in, so that two ways to say the same thing compare equal.
catalog::ReflectionDefinition ResolveDefinition(catalog::ReflectionDefinition definition,
                                                const catalog::Content& dataset,
                                                const std::vector<engine::DatasetColumn>& columns);

}  // namespace mirrorlake::lake

#pragma once

#include "base/pins.h"
#include "catalog/postgres.h"

namespace mirrorlake::catalog {

/// Pins as advisory locks, on the connection that commits. If that is lost, another machine may take files for
/// abandoned, so it commits nothing more until all that was pinned then has been let go of.
std::unique_ptr<Pins> PinsIn(std::shared_ptr<Postgres> catalog);

}  // namespace mirrorlake::catalog

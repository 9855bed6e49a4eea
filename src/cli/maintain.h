#pragma once

#include "cli/options.h"

namespace mirrorlake::cli {

/// `mirrorlake maintain`. Returns the status to exit with.
int Maintain(const Options& options);

/// `mirrorlake relocate`.
void Relocate(const Options& options);

}  // namespace mirrorlake::cli

#pragma once

namespace mirrorlake::cli {

/// The `mirrorlake` command. Returns the status of the process.
int RunShell(int argc, char** argv);

}  // namespace mirrorlake::cli

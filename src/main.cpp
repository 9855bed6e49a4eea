// Planning a query is mostly small allocations, DuckDB's included, and mimalloc makes them a third cheaper.
#ifndef __SANITIZE_ADDRESS__
#include <mimalloc-new-delete.h>
#endif

#include "cli/shell.h"

int main(int argc, char** argv) { return mirrorlake::cli::RunShell(argc, argv); }

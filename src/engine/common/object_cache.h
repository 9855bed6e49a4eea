#pragma once

// GCC warns of a member that DuckDB's cache copies and never reads.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <duckdb/storage/object_cache.hpp>
#pragma GCC diagnostic pop

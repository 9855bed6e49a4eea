#pragma once

// DuckDB's headers that most of the engine needs. They are precompiled.
#include <duckdb.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include "base/error.h"

namespace mirrorlake::engine {

// Within the engine a bare `vector` or `unique_ptr` is DuckDB's, and ours are spelled `std::`.
using namespace duckdb;
// Parquet's headers bring a second one of each.
using duckdb::ColumnIndex;
using duckdb::LogicalType;

/// DuckDB keeps the kind only of its own exceptions, so ours are converted where they would pass through it.
template <class Work>
auto WithDuckErrors(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    const string message = error.what();
    switch (error.kind()) {
      case ErrorKind::kIo:
      case ErrorKind::kInDoubt:
      case ErrorKind::kCorrupt: throw IOException(message);
      case ErrorKind::kDenied: throw PermissionException(message);
      case ErrorKind::kUnsupported: throw NotImplementedException(message);
      default: throw InvalidInputException(message);
    }
  }
}

/// NULL if there is none.
Value SettingOf(ClientContext& context, const string& name);
/// As SET search_path takes it. Empty if none is set.
string SearchPathOf(ClientContext& context);

/// Throws the `Error` that stands for one of DuckDB's.
[[noreturn]] void Rethrow(const ErrorData& error);

/// Runs `work`, from which any exception leaves as an `Error`.
template <class Work>
auto WithOurErrors(const Work& work) {
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& failure) {
    Rethrow(ErrorData(failure));
  }
}

}  // namespace mirrorlake::engine

#pragma once

#include "engine/common/duck.h"
#include "engine/engine.h"
#include "engine/small/worker_gate.h"

namespace mirrorlake::engine {

struct Database::Parts {
  DuckDB duck;
  WorkerGate gate{*duck.instance};
};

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

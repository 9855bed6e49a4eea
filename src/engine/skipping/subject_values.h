#pragma once

#include <deque>

#include "engine/skipping/subjects.h"

namespace mirrorlake::engine {

/// Computes subjects for chunks of a table's rows, on one thread.
class SubjectValues {
 public:
  SubjectValues(ClientContext& context, const Subjects& subjects);

  /// Null for a subject that can no longer be computed. The result lasts until the next call.
  Vector* Compute(std::size_t subject, DataChunk& rows);
  /// The rows of the last call for which there was an error instead of a value. They are NULL in its result.
  const std::vector<sel_t>& failed() const { return failed_; }

 private:
  bool TryCompute(std::size_t subject, DataChunk& rows, Vector& result);
  void ComputeRowByRow(std::size_t subject, DataChunk& rows);

  const Subjects& subjects_;
  std::deque<ExpressionExecutor> executors_;
  unique_ptr<Vector> result_;
  std::vector<sel_t> failed_;
};

}  // namespace mirrorlake::engine

#include "engine/skipping/subject_values.h"

#include <duckdb/planner/expression_iterator.hpp>

namespace mirrorlake::engine {
namespace {

/// An exception costs as much as a hundred rows. After this many in one chunk, the rest of it counts as failed too.
constexpr std::size_t kMostFailures = 256;

}  // namespace

SubjectValues::SubjectValues(ClientContext& context, const Subjects& subjects) : subjects_(subjects) {
  for (std::size_t i = 0; i < subjects.exprs().size(); ++i) {
    ExpressionExecutor& executor = executors_.emplace_back(context);
    if (const Expression* computation = subjects.Computation(i)) executor.AddExpression(*computation);
  }
}

Vector* SubjectValues::Compute(std::size_t subject, DataChunk& rows) {
  failed_.clear();
  const Expression* computation = subjects_.Computation(subject);
  if (computation == nullptr) return nullptr;
  result_ = make_uniq<Vector>(computation->return_type);
  if (!TryCompute(subject, rows, *result_)) ComputeRowByRow(subject, rows);
  return result_.get();
}

bool SubjectValues::TryCompute(std::size_t subject, DataChunk& rows, Vector& result) {
  try {
    executors_[subject].ExecuteExpression(rows, result);
    return true;
  } catch (const InterruptException&) {
    throw;
  } catch (const std::exception&) {
    // The executor may have cached a dictionary of results that it never filled.
    executors_[subject].ClearExpressions();
    executors_[subject].AddExpression(*subjects_.Computation(subject));
    return false;
  }
}

void SubjectValues::ComputeRowByRow(std::size_t subject, DataChunk& rows) {
  const LogicalType& type = subjects_.Computation(subject)->return_type;
  result_ = make_uniq<Vector>(type);
  DataChunk one;
  one.InitializeEmpty(rows.GetTypes());
  one.SetCardinality(1);
  std::vector<idx_t> read;
  ExpressionIterator::VisitExpression<BoundReferenceExpression>(
      *subjects_.Computation(subject), [&](const BoundReferenceExpression& column) { read.push_back(column.index); });
  for (const idx_t column : read) rows.data[column].Flatten(rows.size());
  for (sel_t row = 0; row < rows.size(); ++row) {
    for (const idx_t column : read) one.data[column].Slice(rows.data[column], row, row + 1);
    if (Vector value(type); failed_.size() < kMostFailures && TryCompute(subject, one, value)) {
      VectorOperations::Copy(value, *result_, 1, 0, row);
    } else {
      FlatVector::SetNull(*result_, row, true);
      failed_.push_back(row);
    }
  }
}

}  // namespace mirrorlake::engine

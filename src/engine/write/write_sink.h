#pragma once

#include <duckdb/execution/physical_plan_generator.hpp>

#include <functional>

#include "engine/write/write_layout.h"
#include "iceberg/compaction.h"

namespace mirrorlake::engine {

/// Where a statement's rows go. Nothing is touched until it runs, so that EXPLAIN and PREPARE write nothing.
struct WriteTarget {
  TablePtr table;
  string name;  ///< For messages.
  std::function<StagedFiles&(ClientContext&)> staging;
  /// Called once, when all the files are durable.
  std::function<void(ClientContext&, RowChanges)> finish;
  /// The number that the statement returns, if not that of the rows written.
  std::function<int64_t()> count;
  int64_t file_bytes = iceberg::Compaction().target_bytes;
  /// If set, the write learns a new layout from this and from its rows.
  std::shared_ptr<const Lesson> lesson;
  /// Set by `PlanWrite`, if the write follows a learned layout.
  std::shared_ptr<WriteLayout> layout;
};

/// The operator that writes rows as `TableWriter` wants them, and returns their number. It is one of DuckDB's COPY
/// operators, which know how to keep order across threads within the memory limit.
PhysicalOperator& PlanSink(ClientContext& context, PhysicalPlanGenerator& planner, PhysicalOperator& rows,
                           WriteTarget target);

}  // namespace mirrorlake::engine

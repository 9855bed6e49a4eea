#include "engine/write/write_sink.h"

#include <duckdb/common/types/column/column_data_collection.hpp>
#include <duckdb/execution/operator/persistent/physical_batch_copy_to_file.hpp>
#include <duckdb/execution/operator/persistent/physical_copy_to_file.hpp>

#include "engine/write/table_writer.h"

namespace mirrorlake::engine {
namespace {

struct SinkData final : TableFunctionData {
  WriteTarget target;
  vector<LogicalType> types;
};

struct SharedSink final : GlobalFunctionData {
  SharedSink(ClientContext& context, const SinkData& data)
      : writer(context, data.target.table, data.target.layout, data.target.staging(context), data.target.file_bytes),
        batch_rows(TableWriter::BatchRows(*data.target.table, data.target.layout.get())),
        leftovers(BufferManager::GetBufferManager(context), data.types) {}

  void WriteIfAtLeast(idx_t count, ColumnDataCollection& rows) {
    if (rows.Count() < count && rows.SizeInBytes() < TableWriter::kBlockBytes) return;
    WithDuckErrors([&] { writer.Write(writer.Prepare(rows)); });
    rows.Reset();
  }

  TableWriter writer;
  idx_t batch_rows;
  std::mutex mutex;
  /// What threads were left with at their end, so that together it makes whole blocks.
  ColumnDataCollection leftovers;
};

struct ThreadSink final : LocalFunctionData {
  ThreadSink(ClientContext& context, const SinkData& data)
      : rows(BufferManager::GetBufferManager(context), data.types) {}

  ColumnDataCollection rows;
};

struct PreparedBatch final : PreparedBatchData {
  TableWriter::Batch batch;
};

/// For rows that come in no order, or on one thread.
void AddStreaming(CopyFunction& sink) {
  sink.copy_to_initialize_local = [](ExecutionContext& context, FunctionData& data) -> unique_ptr<LocalFunctionData> {
    return make_uniq<ThreadSink>(context.client, data.Cast<SinkData>());
  };
  sink.copy_to_sink = [](ExecutionContext&, FunctionData&, GlobalFunctionData& global, LocalFunctionData& local,
                         DataChunk& chunk) {
    auto& shared = global.Cast<SharedSink>();
    ColumnDataCollection& rows = local.Cast<ThreadSink>().rows;
    rows.Append(chunk);
    shared.WriteIfAtLeast(shared.batch_rows, rows);
  };
  sink.copy_to_combine = [](ExecutionContext&, FunctionData&, GlobalFunctionData& global, LocalFunctionData& local) {
    auto& shared = global.Cast<SharedSink>();
    const std::scoped_lock lock(shared.mutex);
    shared.leftovers.Combine(local.Cast<ThreadSink>().rows);
    shared.WriteIfAtLeast(shared.batch_rows, shared.leftovers);
  };
}

/// For rows that come in numbered batches.
void AddBatching(CopyFunction& sink) {
  sink.desired_batch_size = [](ClientContext&, FunctionData& data) {
    const WriteTarget& target = data.Cast<SinkData>().target;
    return TableWriter::BatchRows(*target.table, target.layout.get());
  };
  sink.prepare_batch = [](ClientContext&, FunctionData&, GlobalFunctionData& global,
                          unique_ptr<ColumnDataCollection> rows) -> unique_ptr<PreparedBatchData> {
    auto prepared = make_uniq<PreparedBatch>();
    prepared->batch = global.Cast<SharedSink>().writer.Prepare(*rows);
    return prepared;
  };
  sink.flush_batch = [](ClientContext&, FunctionData&, GlobalFunctionData& global, PreparedBatchData& prepared) {
    WithDuckErrors([&] { global.Cast<SharedSink>().writer.Write(prepared.Cast<PreparedBatch>().batch); });
  };
}

CopyFunction SinkFunction() {
  CopyFunction sink("lake_write");
  sink.copy_to_initialize_global = [](ClientContext& context, FunctionData& data,
                                      const string&) -> unique_ptr<GlobalFunctionData> {
    return make_uniq<SharedSink>(context, data.Cast<SinkData>());
  };
  sink.copy_to_finalize = [](ClientContext& context, FunctionData& data, GlobalFunctionData& global) {
    auto& shared = global.Cast<SharedSink>();
    shared.WriteIfAtLeast(1, shared.leftovers);
    WithDuckErrors([&] { data.Cast<SinkData>().target.finish(context, shared.writer.Finish()); });
  };
  AddStreaming(sink);
  AddBatching(sink);
  return sink;
}

template <class Copy>
Copy& MakeCopy(PhysicalPlanGenerator& planner, PhysicalOperator& rows, WriteTarget target) {
  auto data = make_uniq<SinkData>();
  data->target = std::move(target);
  data->types = rows.GetTypes();
  const vector<LogicalType> count = {LogicalType::BIGINT};
  auto& copy = static_cast<Copy&>(planner.Make<Copy>(count, SinkFunction(), std::move(data), idx_t{1}));
  copy.use_tmp_file = false;
  copy.write_empty_file = true;
  copy.return_type = CopyFunctionReturnType::CHANGED_ROWS;
  copy.children.push_back(rows);
  return copy;
}

}  // namespace

PhysicalOperator& PlanSink(ClientContext& context, PhysicalPlanGenerator& planner, PhysicalOperator& rows,
                           WriteTarget target) {
  const bool keeps_order = PhysicalPlanGenerator::PreserveInsertionOrder(context, rows);
  if (keeps_order && PhysicalPlanGenerator::UseBatchIndex(context, rows)) {
    return MakeCopy<PhysicalBatchCopyToFile>(planner, rows, std::move(target));
  }
  auto& copy = MakeCopy<PhysicalCopyToFile>(planner, rows, std::move(target));
  copy.parallel = !keeps_order;
  copy.overwrite_mode = CopyOverwriteMode::COPY_ERROR_ON_CONFLICT;
  copy.per_thread_output = false;
  copy.rotate = false;
  copy.partition_output = false;
  copy.write_partition_columns = false;
  copy.hive_file_pattern = false;
  return copy;
}

}  // namespace mirrorlake::engine

#include "engine/offload/spark_scan.h"

namespace mirrorlake::engine {
namespace {

struct SparkResult final : GlobalTableFunctionState {
  SparkResult(ClientContext& context, const SparkQuery& query) : staging(context, query.engine) {
    for (const spark::View& view : query.views) staging.Create(view);
    files = staging.Run(query.sql);
    if (query.rearrange) files = query.rearrange(context, staging, files);
  }
  idx_t MaxThreads() const override { return files.size(); }

  Staging staging;
  std::vector<Path> files;
  std::atomic<idx_t> taken = 0;
};

struct SparkPart final : LocalTableFunctionState {
  idx_t file = 0;
  std::optional<StagedReader> reader;
};

unique_ptr<GlobalTableFunctionState> RunOnSpark(ClientContext& context, TableFunctionInitInput& input) try {
  const SparkQuery& query = *input.bind_data->Cast<SparkTarget>().query;
  CurrentStatement(context).counters.rows_scanned += query.rows_read;
  return WithDuckErrors([&] { return make_uniq<SparkResult>(context, query); });
} catch (const Exception&) {
  if (context.interrupted) throw InterruptException();
  throw;
}

void ReadResult(ClientContext& context, TableFunctionInput& input, DataChunk& rows) {
  auto& result = input.global_state->Cast<SparkResult>();
  auto& part = input.local_state->Cast<SparkPart>();
  while (!part.reader || !part.reader->Next(rows)) {
    const idx_t next = result.taken++;
    if (next >= result.files.size()) return;
    part.file = next;
    part.reader.emplace(context, result.files[next]);
  }
}

}  // namespace

const TableFunction& SparkScan() {
  static const TableFunction kScan = [] {
    TableFunction scan("spark_scan", {}, ReadResult);
    CopyableScan::Support(scan);
    scan.init_global = RunOnSpark;
    // On the thread that holds the transaction, so that no worker waits for Spark.
    scan.global_initialization = TableFunctionInitialization::INITIALIZE_ON_SCHEDULE;
    scan.init_local = [](ExecutionContext&, TableFunctionInitInput&,
                         GlobalTableFunctionState*) -> unique_ptr<LocalTableFunctionState> {
      return make_uniq<SparkPart>();
    };
    scan.get_partition_data = [](ClientContext&, TableFunctionGetPartitionInput& input) {
      return OperatorPartitionData(input.local_state->Cast<SparkPart>().file);
    };
    scan.to_string = [](TableFunctionToStringInput& input) {
      const SparkQuery& query = *input.bind_data->Cast<SparkTarget>().query;
      InsertionOrderPreservingMap<string> lines;
      lines["Engine"] = query.engine;
      lines["SQL"] = query.sql;
      return lines;
    };
    return scan;
  }();
  return kScan;
}

}  // namespace mirrorlake::engine

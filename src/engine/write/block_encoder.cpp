#include "engine/write/block_encoder.h"

#include <duckdb/common/type_visitor.hpp>

#include <cmath>

#include "engine/write/parquet_sink.h"

namespace mirrorlake::engine {
namespace {

/// Returns whether there is a -0.0 or a negative NaN, which DuckDB's dictionaries take for the positive one.
template <class Real>
bool Measure(const ColumnDataCollection& rows, idx_t column, iceberg::ColumnMetrics& metrics) {
  int64_t nulls = 0;
  int64_t nans = 0;
  Real least = std::numeric_limits<Real>::infinity();
  Real greatest = -least;
  bool has_signed_twin = false;
  for (DataChunk& chunk : rows.Chunks({column})) {
    chunk.Flatten();
    const Real* values = FlatVector::GetData<Real>(chunk.data[0]);
    const ValidityMask& validity = FlatVector::Validity(chunk.data[0]);
    for (idx_t row = 0; row < chunk.size(); ++row) {
      if (!validity.RowIsValid(row)) {
        ++nulls;
        continue;
      }
      const Real value = values[row];
      nans += std::isnan(value) ? 1 : 0;
      least = std::min(least, value);
      greatest = std::max(greatest, value);
      has_signed_twin |= std::signbit(value) && !(value < 0);
    }
  }
  metrics = {.null_count = nulls, .nan_count = nans};
  if (least <= greatest) {
    metrics.lower = double{least};
    metrics.upper = double{greatest};
  }
  return has_signed_twin;
}

void EncodeColumn(ColumnWriter& writer, ColumnWriterState& state, const ColumnDataCollection& rows, idx_t column) {
  if (writer.HasAnalyze()) {
    for (DataChunk& chunk : rows.Chunks({column})) writer.Analyze(state, nullptr, chunk.data[0], chunk.size());
    writer.FinalizeAnalyze(state);
  }
  state.definition_levels.reserve(rows.Count());
  for (DataChunk& chunk : rows.Chunks({column})) writer.Prepare(state, nullptr, chunk.data[0], chunk.size(), true);
  writer.BeginWrite(state);
  for (DataChunk& chunk : rows.Chunks({column})) writer.Write(state, chunk.data[0], chunk.size());
}

class MemoryFile final : public FileWriter {
 public:
  void Append(std::string_view more) override { bytes.append(more); }
  void Finish() override {}

  string bytes;
};

/// Column writers of our own, as those of DuckDB's file writer all follow one setting for dictionaries.
struct ColumnWriters {
  ColumnWriters(ClientContext& context, const LakeTable& table, FileWriter* file, Dictionaries dictionaries)
      : sink(context, table, file, dictionaries) {
    const vector<LogicalType> types = table.StoredTypes();
    vector<duckdb_parquet::SchemaElement> schema(1);
    for (idx_t i = 0; i < types.size(); ++i) {
      writers.push_back(ColumnWriter::CreateWriterRecursive(context, sink.writer(), {}, types[i],
                                                            table.fields()[i].name, false, nullptr, nullptr));
      writers.back()->FinalizeSchema(schema);
    }
  }

  ParquetSink sink;
  vector<unique_ptr<ColumnWriter>> writers;
};

}  // namespace

/// For one thread at a time. It takes a block all the way to bytes, as until then DuckDB holds a megabyte for each
/// column of text, however few the rows.
class BlockEncoder::Worker {
 public:
  Worker(ClientContext& context, const LakeTable& table)
      : context_(context), table_(table), usual_(context, table, &memory_, Dictionaries::kWhereTheyPay) {}

  EncodedBlock Encode(const ColumnDataCollection& rows) {
    EncodedBlock block{.rows = rows.Count()};
    PreparedRowGroup prepared;
    prepared.row_group.num_rows = static_cast<int64_t>(rows.Count());
    prepared.row_group.__isset.file_offset = true;
    for (idx_t column = 0; column < usual_.writers.size(); ++column) {
      const LogicalType& type = rows.Types()[column];
      bool must_be_plain = TypeVisitor::Contains(type, [](const LogicalType& part) { return part.IsFloating(); });
      if (type.id() == LogicalTypeId::FLOAT) must_be_plain = Measure<float>(rows, column, block.floats[column]);
      if (type.id() == LogicalTypeId::DOUBLE) must_be_plain = Measure<double>(rows, column, block.floats[column]);
      if (must_be_plain && !plain_) plain_.emplace(context_, table_, nullptr, Dictionaries::kNever);
      ColumnWriter& writer = *(must_be_plain ? *plain_ : usual_).writers[column];
      prepared.states.push_back(writer.InitializeWriteState(prepared.row_group));
      EncodeColumn(writer, *prepared.states.back(), rows, column);
    }
    usual_.sink.Flush();
    memory_.bytes.clear();
    memory_.bytes.reserve(expected_bytes_);
    block.row_group = std::make_shared<duckdb_parquet::RowGroup>(usual_.sink.WriteUnlisted(prepared));
    block.bytes = std::exchange(memory_.bytes, {});
    expected_bytes_ = block.bytes.size() + (block.bytes.size() / 8);
    return block;
  }

 private:
  ClientContext& context_;
  const LakeTable& table_;
  MemoryFile memory_;
  std::size_t expected_bytes_ = 0;
  ColumnWriters usual_;
  std::optional<ColumnWriters> plain_;
};

BlockEncoder::BlockEncoder(ClientContext& context, const LakeTable& table) : context_(context), table_(table) {}

BlockEncoder::~BlockEncoder() = default;

EncodedBlock BlockEncoder::Encode(const ColumnDataCollection& rows, iceberg::Partition partition) const {
  std::unique_ptr<Worker> worker;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    worker = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!worker) worker = std::make_unique<Worker>(context_, table_);
  EncodedBlock block = worker->Encode(rows);
  block.partition = std::move(partition);
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(worker));
  return block;
}

}  // namespace mirrorlake::engine

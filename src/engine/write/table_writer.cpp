#include "engine/write/table_writer.h"

#include <duckdb/common/types/column/column_data_collection.hpp>

#include <ranges>

#include "engine/write/partition_keys.h"

namespace mirrorlake::engine {
namespace {

/// Small blocks pay only where a sort makes their bounds narrow. The cap on blocks keeps a footer quick to read.
struct Sizes {
  idx_t block_rows;
  idx_t file_blocks;
};

Sizes SizesOf(const LakeTable& table) {
  constexpr Sizes kUnsorted{.block_rows = 65'536, .file_blocks = 32};
  constexpr Sizes kSorted{.block_rows = 8'192, .file_blocks = 128};
  return table.iceberg().metadata().sort_order.empty() ? kUnsorted : kSorted;
}

/// The end of the run of rows that are in `partition`, from `first` on.
idx_t EndOfPartition(const iceberg::TableMetadata& table, DataChunk& chunk, idx_t first,
                     const iceberg::Partition& partition) {
  const auto rows = std::views::iota(first, chunk.size());
  const auto end = std::ranges::partition_point(
      rows, [&](idx_t row) { return IsSamePartition(PartitionOf(table, chunk, row), partition); });
  return first + static_cast<idx_t>(end - rows.begin());
}

}  // namespace

TableWriter::TableWriter(ClientContext& context, TablePtr table, StagedFiles& staged, int64_t file_bytes)
    : context_(context),
      table_(std::move(table)),
      staged_(staged),
      file_bytes_(file_bytes),
      encoder_(context, *table_) {
  written_.sketches.resize(table_->fields().size());
}

idx_t TableWriter::BlockRows(const LakeTable& table) { return SizesOf(table).block_rows; }

idx_t TableWriter::FileRows(const LakeTable& table) { return BlockRows(table) * SizesOf(table).file_blocks; }

TableWriter::Batch TableWriter::Prepare(ColumnDataCollection& rows) {
  Batch batch;
  batch.sketches.resize(table_->fields().size());
  for (DataChunk& chunk : rows.Chunks()) {
    for (idx_t i = 0; i < batch.sketches.size(); ++i) batch.sketches[i].Add(chunk.data[i], chunk.size());
  }
  if (!table_->iceberg().metadata().partitioning.empty() || rows.SizeInBytes() > kBlockBytes) {
    EncodeInRuns(rows, batch);
  } else if (rows.Count() > 0) {
    batch.blocks.push_back(encoder_.Encode(rows, {}));
  }
  return batch;
}

void TableWriter::EncodeInRuns(ColumnDataCollection& rows, Batch& batch) {
  const idx_t longest_run = std::max<idx_t>(rows.Count() / (1 + (rows.SizeInBytes() / kBlockBytes)), 1) + 1;
  const iceberg::TableMetadata& metadata = table_->iceberg().metadata();
  const vector<LogicalType> types = table_->StoredTypes();
  ColumnDataCollection run(BufferManager::GetBufferManager(context_), types);
  iceberg::Partition partition;
  const auto end_run = [&] {
    if (run.Count() > 0) batch.blocks.push_back(encoder_.Encode(run, partition));
    run.Reset();
  };
  for (DataChunk& chunk : rows.Chunks()) {
    chunk.Flatten();
    for (idx_t first = 0, end = 0; first < chunk.size(); first = end) {
      if (iceberg::Partition next = PartitionOf(metadata, chunk, first);
          run.Count() == longest_run || !IsSamePartition(next, partition)) {
        end_run();
        partition = std::move(next);
      }
      end = std::min(EndOfPartition(metadata, chunk, first, partition), first + longest_run - run.Count());
      DataChunk part;
      part.InitializeEmpty(types);
      const SelectionVector range(first, end - first);
      for (idx_t i = 0; i < types.size(); ++i) part.data[i].Slice(chunk.data[i], range, end - first);
      part.SetCardinality(end - first);
      run.Append(part);
    }
  }
  end_run();
}

void TableWriter::Write(const Batch& batch) {
  const std::scoped_lock lock(mutex_);
  for (idx_t i = 0; i < batch.sketches.size(); ++i) written_.sketches[i].Add(batch.sketches[i]);
  for (const EncodedBlock& block : batch.blocks) {
    if (file_ && (file_->blocks() == SizesOf(*table_).file_blocks || file_->bytes() >= file_bytes_ ||
                  !IsSamePartition(file_->partition(), block.partition))) {
      FinishFile();
    }
    if (!file_) file_ = std::make_unique<ParquetFile>(context_, *table_, staged_, block.partition);
    file_->Append(block);
  }
}

void TableWriter::FinishFile() {
  written_.files.added.push_back(file_->Finish());
  file_.reset();
}

RowChanges TableWriter::Finish() {
  if (file_) FinishFile();
  return std::move(written_);
}

}  // namespace mirrorlake::engine

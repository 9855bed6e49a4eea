#include "engine/write/train_layout.h"

#include <duckdb/parallel/task_scheduler.hpp>
#include <duckdb/storage/buffer_manager.hpp>

#include <deque>

#include "algebra/range.h"
#include "engine/common/scalars.h"
#include "engine/common/stored_types.h"
#include "engine/skipping/cell_finder.h"
#include "engine/write/partition_keys.h"

namespace mirrorlake::engine {
namespace {

using layout::Cell;

/// Cells are chosen by about this many values of each subject, from up to so many pieces.
constexpr idx_t kScaleRows = 32'768;
constexpr idx_t kScalePieces = 128;
constexpr idx_t kLongestBound = 256;

/// A piece is what one thread takes at a time, and what is freed at a time.
constexpr idx_t kPieceRows = 32'768;
constexpr idx_t kMemoryShareDivisor = 6;
/// What learning takes for each row of the sample, beside its cells.
constexpr idx_t kBytesPerRow = 24;

/// Counts memory of ours against DuckDB's limit, so that held rows spill to make room for it.
class Reservation {
 public:
  Reservation(BufferManager& buffers, idx_t bytes) : buffers_(buffers), bytes_(bytes) { buffers.ReserveMemory(bytes); }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { buffers_.FreeReservedMemory(bytes_); }

 private:
  BufferManager& buffers_;
  idx_t bytes_;
};

/// Calls `visit` with `wanted` of a piece's rows, spread over all of it, a chunk at a time.
void ForSample(const ColumnDataCollection& piece, idx_t wanted, const std::function<void(DataChunk&)>& visit) {
  RandomEngine random(static_cast<int64_t>(piece.Count()));
  idx_t left = piece.Count();
  for (DataChunk& chunk : piece.Chunks()) {
    if (wanted < left) {
      SelectionVector chosen(chunk.size());
      idx_t count = 0;
      for (idx_t row = 0; row < chunk.size(); ++row, --left) {
        if (random.NextRandom32() * static_cast<double>(left) < static_cast<double>(wanted - count))
          chosen.set_index(count++, row);
      }
      wanted -= count;
      chunk.Slice(chosen, count);
    }
    if (chunk.size() > 0) visit(chunk);
  }
}

void AddScalars(Vector& values, idx_t count, std::vector<Scalar>& scalars) {
  if (!HasScalars(values.GetType())) return;
  values.Flatten(count);
  for (idx_t row = 0; row < count; ++row) {
    if (FlatVector::IsNull(values, row)) continue;
    Scalar value = ScalarAt(values.GetType(), FlatVector::GetData(values), row);
    if (auto* text = std::get_if<string>(&value); text != nullptr && text->size() > kLongestBound)
      *text = text->substr(0, kLongestBound);
    if (algebra::IsOrdinary(value)) scalars.push_back(std::move(value));
  }
}

std::vector<layout::Scale> ChooseScales(ClientContext& context, const Lesson& lesson, const Subjects& subjects,
                                        const Pieces& pieces, const Workers& workers) {
  std::vector<std::vector<Scalar>> samples(lesson.subjects.size());
  SubjectValues values(context, subjects);
  const idx_t count = std::min(pieces.size(), kScalePieces);
  for (idx_t i = 0; i < count; ++i) {
    workers.check();
    ForSample(*pieces[i * pieces.size() / count], kScaleRows / count, [&](DataChunk& rows) {
      for (std::size_t subject = 0; subject < samples.size(); ++subject) {
        if (Vector* computed = values.Compute(subject, rows)) AddScalars(*computed, rows.size(), samples[subject]);
      }
    });
  }
  std::vector<layout::Scale> scales(samples.size());
  workers.ForEach(scales.size(), [&](std::size_t i, std::size_t) {
    scales[i] = layout::Scale::Choose(lesson.subjects[i].bounds, std::move(samples[i]));
  });
  return scales;
}

/// Rows of one partition get one tag, which few other partitions have.
void TagPartitions(ClientContext& context, const LakeTable& table, DataChunk& rows, Cell* tags, std::size_t width) {
  const iceberg::TableMetadata& metadata = table.iceberg().metadata();
  if (metadata.partitioning.empty()) return;
  Vector hashes(Value::HASH(0));
  hashes.Flatten(rows.size());
  for (const iceberg::PartitionField& field : metadata.partitioning) {
    const iceberg::Field& column = metadata.schema.Column(field.source);
    Vector stored(FromIceberg(column.type));
    StoreValues(context, rows.data[metadata.schema.PositionOf(field.source)], stored, rows.size(), column.name);
    Vector keys(PartitionKeyType(metadata, field));
    ComputePartitionKeys(metadata, field, stored, rows.size(), keys);
    VectorOperations::CombineHash(hashes, keys, rows.size());
  }
  for (idx_t row = 0; row < rows.size(); ++row)
    tags[row * width] = static_cast<Cell>(FlatVector::GetData<hash_t>(hashes)[row] % layout::PartitionTally::kTags);
}

}  // namespace

void AddToPieces(ClientContext& context, DataChunk& rows, Pieces& pieces) {
  if (pieces.empty() || pieces.back()->Count() >= kPieceRows)
    pieces.push_back(make_uniq<ColumnDataCollection>(BufferManager::GetBufferManager(context), rows.GetTypes()));
  pieces.back()->Append(rows);
}

void TrainLayout(ClientContext& context, const WriteTarget& target, const Pieces& pieces, idx_t all_rows) {
  const LakeTable& table = *target.table;
  const Lesson& lesson = *target.lesson;
  WriteLayout& result = *target.layout;
  const Subjects& subjects = result.subjects;
  const auto check = [&] {
    if (context.interrupted) throw InterruptException();
  };
  const Workers workers{static_cast<std::size_t>(TaskScheduler::GetScheduler(context).NumberOfThreads()), check};
  std::vector<layout::Scale> scales = ChooseScales(context, lesson, subjects, pieces, workers);

  layout::Rows sample{.width = scales.size() + 1};
  idx_t rows = 0;
  for (const auto& piece : pieces) rows += piece->Count();
  BufferManager& buffers = BufferManager::GetBufferManager(context);
  const idx_t row_bytes = (sample.width * sizeof(Cell)) + kBytesPerRow;
  const idx_t wanted = std::min({rows, kMostSampleRows, buffers.GetMaxMemory() / kMemoryShareDivisor / row_bytes});
  const Reservation room(buffers, wanted * row_bytes);
  std::vector<idx_t> starts = {0};
  for (idx_t i = 0, before = 0; i < pieces.size(); ++i)
    starts.push_back((before += pieces[i]->Count()) * wanted / std::max<idx_t>(rows, 1));
  sample.cells.resize(wanted * sample.width);

  std::deque<CellFinder> finders;
  while (finders.size() < workers.threads) finders.emplace_back(context, subjects, scales);
  workers.ForEach(pieces.size(), [&](std::size_t i, std::size_t thread) {
    Cell* next = sample.cells.data() + (starts[i] * sample.width);
    ForSample(*pieces[i], starts[i + 1] - starts[i], [&](DataChunk& chunk) {
      finders[thread].Find(chunk, next, sample.width);
      TagPartitions(context, table, chunk, next + scales.size(), sample.width);
      next += chunk.size() * sample.width;
    });
  });
  finders.clear();
  rows = std::max(rows, all_rows);

  layout::Learned learned =
      layout::Learn(lesson.log, subjects.exprs(), std::move(scales), sample, rows, lesson.options, workers);
  learned.subjects = lesson.stored_subjects;
  learned.settings = ValueSettingsOf(context);
  if (rows < 2 * learned.block_rows) lesson.on_few_rows();
  const Path folder = table.iceberg().Folder() / "metadata";
  result.new_file =
      WithDuckErrors([&] { return target.staging(context).Write(folder, "", ".layout", learned.Encode()).filename(); });
  result.stored = std::make_shared<StoredLayout>(std::move(learned), Digest::Of(result.new_file));
}

}  // namespace mirrorlake::engine

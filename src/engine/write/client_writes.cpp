#include "engine/write/client_writes.h"

#include "engine/common/stored_types.h"
#include "engine/scan/whole_file.h"
#include "engine/table/column_properties.h"
#include "engine/write/delete_files.h"
#include "iceberg/guests.h"

namespace mirrorlake::engine {
namespace {

/// A commit of more than this loses the table its sketches, rather than have one machine read it all.
constexpr int64_t kMostBytesSketched = 64 << 20;

/// Of the rows in the new files. It fails if one cannot be read, or has a value that its column does not take.
std::vector<ColumnSketch> Inspect(ClientContext& context, const LakeTable& table, const iceberg::FileChanges& changes) {
  int64_t bytes = 0;
  for (const iceberg::DataFile& file : changes.added) bytes += file.IsDeletes() ? 0 : file.bytes;
  // Iceberg's type for such a column allows more than ours.
  iceberg::Schema read;
  const vector<LogicalType> stored_types = table.StoredTypes();
  for (idx_t i = 0; i < stored_types.size(); ++i) {
    if (bytes <= kMostBytesSketched || stored_types[i] != table.types()[i]) read.columns.push_back(table.fields()[i]);
  }
  std::vector<ColumnSketch> sketches(read.columns.size());
  const TablePtr columns = table.WithColumns(std::move(read));
  for (const iceberg::DataFile& file : changes.added) {
    if (file.IsDeletes()) continue;
    // A file that is refused may be mended and come again under its name.
    BlockReader(context, table, Caching::kNone).Index(file);
    if (sketches.empty()) continue;
    ForEachChunk(context, *columns, file, 0, Caching::kNone, [&](DataChunk& chunk) {
      for (idx_t i = 0; i < sketches.size(); ++i) {
        const iceberg::Field& field = columns->fields()[i];
        if (field.required && VectorOperations::HasNull(chunk.data[i], chunk.size()))
          throw InvalidInputException("%s has NULL in the required column %s", file.path, field.name);
        Vector stored(FromIceberg(field.type));
        StoreValues(context, chunk.data[i], stored, chunk.size(), field.name);
        sketches[i].Add(stored, chunk.size());
      }
    });
  }
  return bytes <= kMostBytesSketched ? sketches : std::vector<ColumnSketch>();
}

/// The same snapshot under other metadata, which is not written.
TablePtr Supposing(const LakeTable& table, iceberg::TableMetadata metadata) {
  const iceberg::Table& own = table.iceberg();
  const auto supposed = std::make_shared<iceberg::Table>(own.file_system(), own.metadata_file(), std::move(metadata));
  supposed->Inherit(&own);
  return std::make_shared<LakeTable>(supposed);
}

}  // namespace

TablePtr Admit(ClientContext& context, TablePtr table, iceberg::ClientCommit commit, StagedFiles& staged,
               Claims& claims) {
  for (const iceberg::Field& old : table->fields()) {
    if (commit.next.schema.Find(old.id) == nullptr) SetSketch(commit.next, old.id, std::nullopt);
  }
  for (const iceberg::Field& field : commit.next.schema.columns) {
    if (table->iceberg().metadata().schema.Find(field.id) == nullptr) SetSketch(commit.next, field.id, ColumnSketch());
  }
  table = Supposing(*table, std::move(commit.next));
  if (commit.snapshots.empty()) return table->With({}, staged);
  for (const iceberg::Snapshot& snapshot : commit.snapshots) {
    const iceberg::ClientSnapshot theirs(table->iceberg(), table->iceberg().metadata(), snapshot);
    const LakeTable view(theirs.view());
    ParquetDeleteFiles their_deletes(context, view, staged);
    ParquetDeleteFiles our_deletes(context, *table, staged);
    RowChanges changes{.files = theirs.Changes(their_deletes, our_deletes)};
    changes.sketches = Inspect(context, *table, changes.files);
    theirs.WriteReceipt(staged, changes.files, claims);
    iceberg::TableMetadata next = table->iceberg().metadata();
    for (const iceberg::Field& field : changes.sketches.empty() ? table->fields() : std::vector<iceberg::Field>())
      SetSketch(next, field.id, std::nullopt);
    table = Supposing(*table, std::move(next))->With(changes, staged);
  }
  return table;
}

}  // namespace mirrorlake::engine

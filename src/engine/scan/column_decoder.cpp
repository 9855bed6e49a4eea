#include "engine/scan/column_decoder.h"

#include <parquet_reader.hpp>
#include <reader/struct_column_reader.hpp>
#include <thrift_tools.hpp>

#include "engine/common/stored_types.h"
#include "engine/scan/vector_copy.h"

namespace mirrorlake::engine {
namespace {

/// A chunk up to this size is read in one call, not in two for each of its pages.
constexpr int64_t kSmallChunkBytes = 65'536;

/// Collects a column's chunks. While they all point into one dictionary, only the positions are kept.
class ColumnBuilder {
 public:
  ColumnBuilder(const LogicalType& type, idx_t rows) : type_(type), rows_(rows) {}

  void Add(Vector& chunk, idx_t count) {
    if (!flat_ && IsInDictionary(chunk)) {
      const sel_t* positions = DictionaryVector::SelVector(chunk).data();
      positions_.reserve(rows_);
      positions_.insert(positions_.end(), positions, positions + count);
    } else {
      AppendRows(chunk, count, Flat(), filled_);
    }
    filled_ += count;
  }

  shared_ptr<BlockColumn> Finish(const ColumnIndex& wanted) {
    if (rows_ == 0) throw IOException("a row group has no rows");
    return flat_ ? make_shared_ptr<BlockColumn>(std::move(*flat_), rows_, wanted)
                 : make_shared_ptr<BlockColumn>(*dictionary_, positions_);
  }

 private:
  bool IsInDictionary(Vector& chunk) {
    if (type_.InternalType() != PhysicalType::VARCHAR || chunk.GetVectorType() != VectorType::DICTIONARY_VECTOR)
      return false;
    Vector& child = DictionaryVector::Child(chunk);
    if (!dictionary_) {
      dictionary_ = make_uniq<Vector>(type_, nullptr);
      dictionary_->Reinterpret(child);
    }
    return dictionary_->GetData() == child.GetData();
  }

  Vector& Flat() {
    if (flat_) return *flat_;
    flat_ = make_uniq<Vector>(type_, rows_);
    if (dictionary_) VectorOperations::Copy(*dictionary_, *flat_, SelectionVector(positions_.data()), filled_, 0, 0);
    return *flat_;
  }

  const LogicalType& type_;
  idx_t rows_;
  idx_t filled_ = 0;
  unique_ptr<Vector> dictionary_;
  std::vector<uint32_t> positions_;
  unique_ptr<Vector> flat_;
};

/// Matches the fields of structs by name. Unlike DuckDB's cast, it takes one that has none of them.
void Conform(ClientContext& context, Vector& stored, Vector& values, idx_t count) {
  const LogicalType& type = values.GetType();
  if (!type.IsNested() || stored.GetType().InternalType() != type.InternalType()) {
    LoadValues(context, stored, values, count);
    return;
  }
  stored.Flatten(count);
  FlatVector::SetValidity(values, FlatVector::Validity(stored));
  if (type.InternalType() == PhysicalType::LIST) {
    const idx_t items = ListVector::GetListSize(stored);
    ListVector::Reserve(values, items);
    ListVector::SetListSize(values, items);
    std::copy_n(ListVector::GetData(stored), count, ListVector::GetData(values));
    Conform(context, ListVector::GetEntry(stored), ListVector::GetEntry(values), items);
    ListVector::GetEntry(values).Flatten(items);
    return;
  }
  const child_list_t<LogicalType>& own = StructType::GetChildTypes(stored.GetType());
  for (idx_t i = 0; i < StructType::GetChildCount(type); ++i) {
    Vector& field = *StructVector::GetEntries(values)[i];
    const auto same =
        std::ranges::find(own, StructType::GetChildName(type, i), [](const auto& each) { return each.first; });
    if (same == own.end()) {
      field.Reference(Value(field.GetType()));
    } else {
      Conform(context, *StructVector::GetEntries(stored)[static_cast<idx_t>(same - own.begin())], field, count);
    }
    field.Flatten(count);
  }
}

}  // namespace

string PartsOf(const ColumnIndex& wanted) {
  string parts;
  for (const ColumnIndex& part : wanted.GetChildIndexes())
    parts += std::format("({}{})", part.GetPrimaryIndex(), PartsOf(part));
  return parts;
}

/// DuckDB's column readers, driven without its scan, which would want the whole footer and set itself up for each
/// block.
struct ColumnDecoder::Parts {
  Parts(ClientContext& client, const FileIndex& file)
      : context(client),
        reader(client, file.path, ParquetOptions(), file.schema),
        chunks(file.blocks.at(0).chunks.size()) {}

  ColumnReader& ReaderOf(idx_t position, const ColumnIndex& wanted) {
    unique_ptr<ColumnReader>& root = roots[{position, PartsOf(wanted)}];
    if (!root) {
      reader.column_ids = {};
      reader.column_ids.push_back(MultiFileLocalColumnId(position));
      reader.column_indexes = {ColumnIndex(position, wanted.GetChildIndexes())};
      reader.InitializeScan(context, state, {});
      root = std::move(state.root_reader);
    }
    return root->Cast<StructColumnReader>().GetChildReader(position);
  }

  void Locate(const FileIndex::Block& block, const FileIndex::Place& place) {
    auto& transport = static_cast<ThriftFileTransport&>(*state.thrift_file_proto->getTransport());
    transport.ClearPrefetch();
    for (idx_t leaf = place.first_leaf; leaf < place.end_leaf; ++leaf) {
      const FileIndex::Chunk& chunk = block.chunks[leaf];
      duckdb_parquet::ColumnMetaData& about = chunks[leaf].meta_data;
      about.__isset.dictionary_page_offset = chunk.dictionary_offset > 0;
      about.dictionary_page_offset = chunk.dictionary_offset;
      about.data_page_offset = chunk.data_offset;
      about.total_compressed_size = chunk.bytes;
      about.num_values = chunk.values;
      about.codec = static_cast<duckdb_parquet::CompressionCodec::type>(chunk.codec);
      // With anything read ahead, DuckDB would read the headers of the other leaves' pages byte by byte.
      const int64_t start = chunk.dictionary_offset > 0 ? chunk.dictionary_offset : chunk.data_offset;
      const bool is_read_at_once = chunk.bytes <= kSmallChunkBytes || IsRemote(reader.file.path);
      if (place.end_leaf == place.first_leaf + 1 && start > 0 && chunk.bytes > 0 && is_read_at_once)
        transport.Prefetch(static_cast<idx_t>(start), static_cast<idx_t>(chunk.bytes));
    }
  }

  ClientContext& context;
  ParquetReader reader;
  ParquetReaderScanState state{};
  vector<duckdb_parquet::ColumnChunk> chunks;
  std::map<std::pair<idx_t, string>, unique_ptr<ColumnReader>> roots;
};

ColumnDecoder::ColumnDecoder(ClientContext& context, const FileIndex& file)
    : parts_(std::make_unique<Parts>(context, file)) {}

ColumnDecoder::~ColumnDecoder() = default;

const string& ColumnDecoder::path() const { return parts_->reader.file.path; }

shared_ptr<BlockColumn> ColumnDecoder::Decode(const FileIndex& file, idx_t block, const ColumnIndex& wanted,
                                              const LogicalType& type) {
  const FileIndex::Place& place = *file.places[wanted.GetPrimaryIndex()];
  // A foreign file may have the fields of a struct in other places than the table has.
  ColumnReader& reader = parts_->ReaderOf(place.position, file.is_foreign ? ColumnIndex(0) : wanted);
  ParquetReaderScanState& state = parts_->state;
  parts_->Locate(file.blocks[block], place);
  reader.InitializeRead(block, parts_->chunks, *state.thrift_file_proto);

  const auto rows = static_cast<idx_t>(file.blocks[block].rows);
  DataChunk chunk;
  chunk.Initialize(Allocator::DefaultAllocator(), {reader.Type()});
  ColumnBuilder builder(type, rows);
  for (idx_t first = 0; first < rows; first += STANDARD_VECTOR_SIZE, chunk.Reset()) {
    const idx_t count = std::min<idx_t>(STANDARD_VECTOR_SIZE, rows - first);
    state.define_buf.zero();
    state.repeat_buf.zero();
    if (reader.Read(count, state.define_buf.ptr, state.repeat_buf.ptr, chunk.data[0]) != count)
      throw IOException("a row group has too few rows");
    if (reader.Type() == type) {
      builder.Add(chunk.data[0], count);
      continue;
    }
    Vector converted(type);
    (file.is_foreign ? Conform : LoadValues)(parts_->context, chunk.data[0], converted, count);
    builder.Add(converted, count);
  }
  return builder.Finish(wanted);
}

}  // namespace mirrorlake::engine

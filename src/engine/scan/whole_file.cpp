#include "engine/scan/whole_file.h"

namespace mirrorlake::engine {

void ForEachChunk(ClientContext& context, const LakeTable& table, const iceberg::DataFile& file, idx_t first,
                  Caching caching, const std::function<void(DataChunk&)>& visit) {
  BlockReader reader(context, table, caching);
  const shared_ptr<FileIndex> index = reader.Index(file);
  DataChunk chunk;
  chunk.Initialize(context,
                   vector<LogicalType>(table.types().begin() + static_cast<int64_t>(first), table.types().end()));
  for (idx_t block = 0; block < index->blocks.size(); ++block) {
    std::vector<shared_ptr<BlockColumn>> columns;
    for (idx_t i = first; i < table.types().size(); ++i)
      columns.push_back(reader.Column(*index, block, ColumnIndex(i)));
    const auto rows = static_cast<idx_t>(index->blocks[block].rows);
    for (idx_t done = 0; done < rows; done += STANDARD_VECTOR_SIZE) {
      chunk.Reset();
      chunk.SetCardinality(std::min<idx_t>(STANDARD_VECTOR_SIZE, rows - done));
      for (idx_t i = 0; i < columns.size(); ++i)
        columns[i]->Gather({.first = static_cast<uint32_t>(done), .count = chunk.size()}, chunk.data[i]);
      visit(chunk);
    }
  }
}

}  // namespace mirrorlake::engine

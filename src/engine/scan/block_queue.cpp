#include "engine/scan/block_queue.h"

#include "layout/pruning.h"

namespace mirrorlake::engine {

BlockQueue::BlockQueue(ClientContext& context, const LakeTable& table, const WantedValues& wanted)
    : table_(table), reader_(context, table) {
  int64_t first_row = 0;
  for (const iceberg::DataFile* file : *WithDuckErrors([&] { return &table.iceberg().DataFiles(); })) {
    if (MayPass(*file, wanted)) {
      files_.push_back({file, first_row});
      most_rows_ += file->rows;
    } else {
      ++files_skipped_;
    }
    first_row += file->rows;
  }
}

std::optional<BlockQueue::Item> BlockQueue::Next(const WantedValues& wanted) {
  while (true) {
    while (open_file_ && next_block_ < open_file_->blocks.size()) {
      const FileIndex::Block& block = open_file_->blocks[next_block_++];
      if (MayPass(block, wanted))
        return Item{open_file_, next_block_ - 1, files_[next_file_ - 1].first_row + block.first_row};
      ++blocks_skipped_;
    }
    if (next_file_ == files_.size()) return std::nullopt;
    const iceberg::DataFile& file = *files_[next_file_++].entry;
    open_file_ = MayPass(file, wanted) ? reader_.Index(file) : nullptr;
    next_block_ = 0;
    if (!open_file_) ++files_skipped_;
  }
}

bool BlockQueue::MayPass(const iceberg::DataFile& file, const WantedValues& wanted) const {
  return std::ranges::all_of(wanted, [&](const auto& want) {
    return layout::FileMayPass(want.second, table_.fields()[want.first], table_.iceberg().metadata(), file);
  });
}

bool BlockQueue::MayPass(const FileIndex::Block& block, const WantedValues& wanted) const {
  return std::ranges::all_of(wanted, [&](const auto& want) {
    const iceberg::Type& type = table_.fields()[want.first].type;
    return layout::RowsPassing(want.second, type, block.metrics[want.first], block.rows) != layout::Passing::kNone;
  });
}

}  // namespace mirrorlake::engine

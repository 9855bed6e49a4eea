#include "engine/write/removals.h"

#include <bit>

#include "engine/write/delete_files.h"

namespace mirrorlake::engine {
namespace {

constexpr int64_t kWordBits = 64;

}  // namespace

Removals::File& Removals::FileOf(int64_t row_id) {
  const auto known = files_.upper_bound(row_id);
  if (known != files_.end() && known->second.place.first_row <= row_id) return known->second;
  const iceberg::PlacedFile place = table_->iceberg().FileOfRow(row_id);
  const auto words = static_cast<std::size_t>((place.file->rows / kWordBits) + 1);
  return files_[place.first_row + place.file->rows] = {place, std::vector<uint64_t>(words)};
}

void Removals::Add(Vector& row_ids, idx_t size, std::vector<sel_t>& rows) {
  UnifiedVectorFormat ids;
  row_ids.ToUnifiedFormat(size, ids);
  const std::scoped_lock lock(mutex_);
  std::erase_if(rows, [&](sel_t row) {
    const int64_t id = UnifiedVectorFormat::GetData<int64_t>(ids)[ids.sel->get_index(row)];
    File& file = FileOf(id);
    const int64_t position = id - file.place.first_row;
    uint64_t& word = file.bits[static_cast<std::size_t>(position / kWordBits)];
    const uint64_t bit = uint64_t{1} << static_cast<uint64_t>(position % kWordBits);
    return (std::exchange(word, word | bit) & bit) != 0;
  });
  count_ += std::ssize(rows);
}

void Removals::AddAll() {
  is_all_ = true;
  count_ = table_->iceberg().rows();
}

void Removals::Write(ClientContext& context, StagedFiles& staged, iceberg::FileChanges& changes) const {
  const iceberg::Table& table = table_->iceberg();
  for (const iceberg::DataFile* file : is_all_ ? table.DataFiles() : iceberg::Files())
    iceberg::DeleteFile(table, *file, changes);
  ParquetDeleteFiles deletes(context, *table_, staged);
  for (const auto& [end, file] : files_) {
    if (context.interrupted) throw InterruptException();
    iceberg::Positions positions;
    for (int64_t first = 0; uint64_t word : file.bits) {
      for (; word != 0; word &= word - 1) positions.push_back(first + std::countr_zero(word));
      first += kWordBits;
    }
    iceberg::DeleteRows(table, *file.place.file, std::move(positions), deletes, changes);
  }
}

}  // namespace mirrorlake::engine

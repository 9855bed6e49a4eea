#pragma once

#include <algorithm>
#include <vector>

#include "engine/scan/codes.h"

namespace mirrorlake::engine {

/// The rows of a block that have passed the filters so far. Range tests run over a mask, many rows an instruction;
/// all other tests run over a list, and see only the survivors.
class RowSelection {
 public:
  void SelectAll(std::size_t rows) {
    form_ = Form::kAll;
    rows_ = rows;
    count_ = rows;
  }

  /// Only before the first `Rows` or `Keep`.
  std::uint8_t* Mask() {
    if (form_ == Form::kAll) {
      mask_.assign(rows_, 1);
      mask_.resize(rows_ + kRowSlack, 0);
      form_ = Form::kMask;
    }
    return mask_.data();
  }

  RowSpan Rows() {
    if (form_ == Form::kMask) Keep(ListMasked(mask_.data(), rows_, List()));
    return {.list = form_ == Form::kList ? list_.data() : nullptr, .count = count_};
  }

  /// At most `count` of the rows, from the one at `offset` on.
  RowSpan Rows(std::size_t offset, std::size_t count) {
    const RowSpan all = Rows();
    return {.list = all.list != nullptr ? all.list + offset : nullptr,
            .first = static_cast<std::uint32_t>(offset),
            .count = std::min(count, all.count - offset)};
  }

  /// Where a filter lists its survivors, before it calls `Keep` with their number.
  std::uint32_t* List() {
    if (list_.size() < rows_ + kRowSlack) list_.resize(rows_ + kRowSlack);
    return list_.data();
  }

  void Keep(std::size_t count) {
    form_ = count == rows_ ? Form::kAll : Form::kList;
    count_ = count;
  }

 private:
  enum class Form : std::uint8_t { kAll, kMask, kList };

  Form form_ = Form::kAll;
  std::size_t rows_ = 0;
  std::size_t count_ = 0;
  std::vector<std::uint8_t> mask_;
  std::vector<std::uint32_t> list_;
};

}  // namespace mirrorlake::engine

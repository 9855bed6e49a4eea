#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "base/scalar.h"

namespace mirrorlake::engine {

/// Some rows of a block: `count` from a list, or from `first` on if there is no list.
struct RowSpan {
  const std::uint32_t* list = nullptr;
  std::uint32_t first = 0;
  std::size_t count = 0;

  std::uint32_t operator[](std::size_t i) const {
    return list != nullptr ? list[i] : first + static_cast<std::uint32_t>(i);
  }
};

/// One small unsigned number for each row of a block, in as few bytes as the largest needs, and the vectorized loops
/// over them. All of the scan's hot code is here.
class Codes {
 public:
  Codes() = default;
  /// Each value less `base`. The values are integers of `value_bytes`, of either signedness.
  Codes(const void* values, std::size_t value_bytes, std::size_t count, Int128 base, std::uint32_t largest);

  std::uint32_t largest() const { return largest_; }
  std::size_t count() const { return count_; }
  std::size_t bytes() const { return count_ * width_; }
  void Set(std::size_t row, std::uint32_t code);

  /// Writes `base + code` for each row, as integers of `out_bytes`.
  void Unpack(RowSpan rows, Int128 base, void* out, std::size_t out_bytes) const;
  /// Clears the mask's byte for each row whose code is not from `low` to `high`.
  void MaskRange(std::uint32_t low, std::uint32_t high, std::uint8_t* mask) const;
  /// Lists the rows whose code, less `low`, has a set byte in `passes`. `out` may be the rows' own list.
  std::size_t Select(RowSpan rows, std::uint32_t low, std::span<const std::uint8_t> passes, std::uint32_t* out) const;

 private:
  std::unique_ptr<std::uint8_t[]> data_;  // NOLINT(*-avoid-c-arrays): a vector would be zeroed first.
  std::size_t count_ = 0;
  std::size_t width_ = 1;
  std::uint32_t largest_ = 0;
};

/// Masks and lists need this much room beyond their last row.
inline constexpr std::size_t kRowSlack = 8;

/// Lists the rows whose byte is 1 in a mask, which is 0 in its slack.
std::size_t ListMasked(const std::uint8_t* mask, std::size_t rows, std::uint32_t* out);

void CopyValues(const void* values, std::size_t value_bytes, RowSpan rows, void* out);

/// Clears the mask's byte for each value that is not from `low` to `high`.
void MaskIntegers(std::span<const std::int64_t> values, std::int64_t low, std::int64_t high, std::uint8_t* mask);
/// Likewise for floats of `value_bytes`, but `end` is left out, and if there is none, NaN is in.
void MaskFloats(const void* values, std::size_t value_bytes, std::size_t count, double low, std::optional<double> end,
                std::uint8_t* mask);

/// The least and the greatest of some integers, of which there is at least one.
std::pair<Int128, Int128> Extremes(const void* values, std::size_t value_bytes, bool is_signed, std::size_t count);

}  // namespace mirrorlake::engine

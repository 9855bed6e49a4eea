#include "engine/scan/codes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/vectorized.h"

namespace mirrorlake::engine {
namespace {

template <class Work>
auto WithCodeType(std::size_t bytes, const Work& work) {
  if (bytes == 1) return work(std::uint8_t{});
  return bytes == 2 ? work(std::uint16_t{}) : work(std::uint32_t{});
}

template <class Work>
auto WithValueType(std::size_t bytes, const Work& work) {
  if (bytes == sizeof(UInt128)) return work(UInt128{});
  return bytes == sizeof(std::uint64_t) ? work(std::uint64_t{}) : WithCodeType(bytes, work);
}

/// Unsigned arithmetic wraps, so this one loop both packs and unpacks, whatever the signs.
template <class From, class To>
void AddToEach(const From* __restrict from, RowSpan rows, To offset, To* __restrict to) {
  if (rows.list == nullptr) {
    from += rows.first;
    for (std::size_t i = 0; i < rows.count; ++i) to[i] = static_cast<To>(offset + static_cast<To>(from[i]));
  } else {
    for (std::size_t i = 0; i < rows.count; ++i) to[i] = static_cast<To>(offset + static_cast<To>(from[rows.list[i]]));
  }
}

VECTORIZED void Convert(const void* from, std::size_t from_bytes, RowSpan rows, Int128 offset, void* to,
                        std::size_t to_bytes) {
  WithValueType(from_bytes, [&]<class From>(From) {
    WithValueType(to_bytes, [&]<class To>(To) {
      AddToEach(static_cast<const From*>(from), rows, static_cast<To>(offset), static_cast<To*>(to));
    });
  });
}

template <class Code>
void MaskEach(const Code* __restrict codes, std::size_t count, Code low, Code span, std::uint8_t* __restrict mask) {
  for (std::size_t i = 0; i < count; ++i)
    mask[i] &= static_cast<std::uint8_t>(static_cast<Code>(codes[i] - low) <= span);
}

VECTORIZED void Mask(const void* codes, std::size_t width, std::size_t count, std::uint32_t low, std::uint32_t span,
                     std::uint8_t* mask) {
  WithCodeType(width, [&]<class Code>(Code) {
    MaskEach(static_cast<const Code*>(codes), count, static_cast<Code>(low), static_cast<Code>(span), mask);
  });
}

template <class Real>
void MaskEachFloat(const Real* __restrict values, std::size_t count, double low, double end, bool has_end,
                   std::uint8_t* __restrict mask) {
  // In bits, as `&&` would keep the loop from being vectorized.
  const auto is_endless = static_cast<unsigned>(!has_end);
  for (std::size_t i = 0; i < count; ++i) {
    const auto is_below = static_cast<unsigned>(values[i] < low);
    const auto is_before_end = static_cast<unsigned>(values[i] < end);
    mask[i] &= static_cast<std::uint8_t>(~is_below & (is_before_end | is_endless));
  }
}

template <class Value>
std::pair<Int128, Int128> ExtremesOf(const Value* values, std::size_t count) {
  Value least = values[0];
  Value greatest = values[0];
  for (std::size_t i = 1; i < count; ++i) {
    least = std::min(least, values[i]);
    greatest = std::max(greatest, values[i]);
  }
  return {least, greatest};
}

/// For each byte, the positions of its set bits.
constexpr auto kSetBits = [] {
  std::array<std::array<std::uint32_t, kRowSlack>, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    for (std::uint32_t bit = 0, found = 0; bit < kRowSlack; ++bit) {
      if (((byte >> bit) & 1U) != 0) table[byte][found++] = bit;
    }
  }
  return table;
}();

}  // namespace

Codes::Codes(const void* values, std::size_t value_bytes, std::size_t count, Int128 base, std::uint32_t largest)
    : count_(count), width_(std::bit_ceil((std::bit_width(largest | 1U) + 7U) / 8U)), largest_(largest) {
  data_ = std::make_unique_for_overwrite<std::uint8_t[]>(bytes());  // NOLINT(*-avoid-c-arrays)
  Convert(values, value_bytes, {.count = count}, static_cast<Int128>(-static_cast<UInt128>(base)), data_.get(), width_);
}

void Codes::Set(std::size_t row, std::uint32_t code) {
  WithCodeType(width_, [&]<class Code>(Code) { reinterpret_cast<Code*>(data_.get())[row] = static_cast<Code>(code); });
}

void Codes::Unpack(RowSpan rows, Int128 base, void* out, std::size_t out_bytes) const {
  Convert(data_.get(), width_, rows, base, out, out_bytes);
}

void Codes::MaskRange(std::uint32_t low, std::uint32_t high, std::uint8_t* mask) const {
  Mask(data_.get(), width_, count_, low, high - low, mask);
}

std::size_t Codes::Select(RowSpan rows, std::uint32_t low, std::span<const std::uint8_t> passes,
                          std::uint32_t* out) const {
  return WithCodeType(width_, [&]<class Code>(Code) {
    const auto* codes = reinterpret_cast<const Code*>(data_.get());
    std::size_t kept = 0;
    for (std::size_t i = 0; i < rows.count; ++i) {
      const std::uint32_t row = rows[i];
      out[kept] = row;
      kept += passes[codes[row] - low];
    }
    return kept;
  });
}

VECTORIZED std::size_t ListMasked(const std::uint8_t* mask, std::size_t rows, std::uint32_t* out) {
  // The product gathers the low bits of eight bytes in its top byte.
  constexpr std::uint64_t kGather = 0x0102040810204080;
  using Eight [[gnu::vector_size(kRowSlack * sizeof(std::uint32_t))]] = std::uint32_t;
  std::size_t listed = 0;
  for (std::uint32_t row = 0; row < rows; row += kRowSlack) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, mask + row, sizeof bytes);
    const std::uint64_t bits = (bytes * kGather) >> 56U;
    Eight positions;
    std::memcpy(&positions, kSetBits[bits].data(), sizeof positions);
    positions += row;
    std::memcpy(out + listed, &positions, sizeof positions);
    listed += static_cast<std::size_t>(std::popcount(bits));
  }
  return listed;
}

void CopyValues(const void* values, std::size_t value_bytes, RowSpan rows, void* out) {
  Convert(values, value_bytes, rows, 0, out, value_bytes);
}

VECTORIZED void MaskIntegers(std::span<const std::int64_t> values, std::int64_t low, std::int64_t high,
                             std::uint8_t* mask) {
  const auto first = static_cast<std::uint64_t>(low);
  MaskEach(reinterpret_cast<const std::uint64_t*>(values.data()), values.size(), first,
           static_cast<std::uint64_t>(high) - first, mask);
}

VECTORIZED void MaskFloats(const void* values, std::size_t value_bytes, std::size_t count, double low,
                           std::optional<double> end, std::uint8_t* mask) {
  if (value_bytes == sizeof(float)) {
    MaskEachFloat(static_cast<const float*>(values), count, low, end.value_or(0), end.has_value(), mask);
  } else {
    MaskEachFloat(static_cast<const double*>(values), count, low, end.value_or(0), end.has_value(), mask);
  }
}

VECTORIZED std::pair<Int128, Int128> Extremes(const void* values, std::size_t value_bytes, bool is_signed,
                                              std::size_t count) {
  if (value_bytes == sizeof(Int128)) return ExtremesOf(static_cast<const Int128*>(values), count);
  return WithValueType(value_bytes, [&]<class Value>(Value) {
    if constexpr (sizeof(Value) < sizeof(Int128)) {
      if (is_signed) return ExtremesOf(static_cast<const std::make_signed_t<Value>*>(values), count);
    }
    return ExtremesOf(static_cast<const Value*>(values), count);
  });
}

}  // namespace mirrorlake::engine

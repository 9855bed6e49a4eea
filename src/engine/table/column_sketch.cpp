#include "engine/table/column_sketch.h"

#include <bit>
#include <sstream>

namespace mirrorlake::engine {
namespace {

/// Each register is written as the character this far above its value.
constexpr char kZeroRegister = '0';

bool IsAscii(const string_t& text) {
  constexpr uint64_t kHighBits = 0x8080'8080'8080'8080;
  const auto* bytes = const_data_ptr_cast(text.GetData());
  const idx_t size = text.GetSize();
  if (size < sizeof(uint64_t)) return std::all_of(bytes, bytes + size, [](data_t byte) { return byte < 0x80; });
  auto bits = Load<uint64_t>(bytes + size - sizeof(uint64_t));
  for (idx_t at = 0; at + sizeof(uint64_t) < size; at += sizeof(uint64_t)) bits |= Load<uint64_t>(bytes + at);
  return (bits & kHighBits) == 0;
}

/// Knows most of the short texts that it has met, for much less than hashing them costs.
class RecentTexts {
 public:
  RecentTexts() { slots_.fill({UINT64_MAX, 0}); }

  bool IsRepeat(const string_t& text) {
    constexpr uint64_t kMixer = 0x9E37'79B9'7F4A'7C15;
    const auto words = std::bit_cast<Words>(text);
    return text.IsInlined() && std::exchange(slots_[((words[0] + words[1]) * kMixer) >> 56U], words) == words;
  }

 private:
  using Words = std::array<uint64_t, 2>;
  std::array<Words, 256> slots_{};
};

}  // namespace

std::optional<ColumnSketch> ColumnSketch::FromText(const string& text) {
  ColumnSketch sketch;
  string registers;
  std::istringstream(text) >> sketch.rows_ >> sketch.text_bytes_ >> sketch.longest_text_ >> sketch.is_ascii_ >>
      registers;
  if (registers.size() != HyperLogLog::M) return std::nullopt;
  for (idx_t i = 0; i < HyperLogLog::M; ++i) {
    const auto value = static_cast<uint8_t>(registers[i] - kZeroRegister);
    if (value > HyperLogLog::Q + 1) return std::nullopt;
    sketch.distinct_.Update(i, value);
  }
  return sketch;
}

string ColumnSketch::ToText() const {
  string text = std::format("{} {} {} {:d} ", rows_, text_bytes_, longest_text_, is_ascii_);
  for (idx_t i = 0; i < HyperLogLog::M; ++i) text += static_cast<char>(kZeroRegister + distinct_.GetRegister(i));
  return text;
}

void ColumnSketch::Add(Vector& values, idx_t count) {
  rows_ += static_cast<int64_t>(count);
  if (values.GetType().IsNested()) return;
  UnifiedVectorFormat format;
  values.ToUnifiedFormat(count, format);
  if (values.GetType().InternalType() == PhysicalType::VARCHAR) {
    AddTexts(format, count);
    return;
  }
  Vector hashes(LogicalType::HASH, count);
  VectorOperations::Hash(values, hashes, count);
  hashes.Flatten(count);
  for (idx_t row = 0; const hash_t hash : std::span(FlatVector::GetData<hash_t>(hashes), count)) {
    // Few hashes raise a register, and this test is quicker than an insert.
    const bool may_raise = std::countr_zero(hash >> HyperLogLog::P) >= distinct_.GetRegister(hash % HyperLogLog::M);
    if (may_raise && format.validity.RowIsValid(format.sel->get_index(row))) distinct_.InsertElement(hash);
    ++row;
  }
}

void ColumnSketch::AddTexts(const UnifiedVectorFormat& texts, idx_t count) {
  RecentTexts recent;
  for (idx_t row = 0; row < count; ++row) {
    const idx_t index = texts.sel->get_index(row);
    if (!texts.validity.RowIsValid(index)) continue;
    const string_t& text = UnifiedVectorFormat::GetDataUnsafe<string_t>(texts)[index];
    text_bytes_ += static_cast<int64_t>(text.GetSize());
    if (recent.IsRepeat(text)) continue;
    longest_text_ = std::max(longest_text_, static_cast<uint32_t>(text.GetSize()));
    is_ascii_ &= IsAscii(text);
    distinct_.InsertElement(Hash(text));
  }
}

void ColumnSketch::Add(const ColumnSketch& other) {
  rows_ += other.rows_;
  text_bytes_ += other.text_bytes_;
  Cover(other);
}

void ColumnSketch::Cover(const ColumnSketch& other) {
  if (other.rows_ > rows_) {
    rows_ = other.rows_;
    text_bytes_ = other.text_bytes_;
  }
  longest_text_ = std::max(longest_text_, other.longest_text_);
  is_ascii_ &= other.is_ascii_;
  distinct_.Merge(other.distinct_);
}

}  // namespace mirrorlake::engine

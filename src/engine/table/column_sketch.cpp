#include "engine/table/column_sketch.h"

#include <bit>
#include <sstream>

namespace mirrorlake::engine {
namespace {

/// Each register is written as the character this far above its value.
constexpr char kZeroRegister = '0';
constexpr uint8_t kFirstNonAscii = 0x80;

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
  Vector hashes(LogicalType::HASH, count);
  VectorOperations::Hash(values, hashes, count);
  hashes.Flatten(count);
  UnifiedVectorFormat format;
  values.ToUnifiedFormat(count, format);
  for (idx_t row = 0; row < count; ++row) {
    // Few hashes raise a register, and this test is quicker than an insert.
    const hash_t hash = FlatVector::GetData<hash_t>(hashes)[row];
    if (std::countr_zero(hash >> HyperLogLog::P) < distinct_.GetRegister(hash % HyperLogLog::M)) continue;
    if (format.validity.RowIsValid(format.sel->get_index(row))) distinct_.InsertElement(hash);
  }
  if (values.GetType().InternalType() != PhysicalType::VARCHAR) return;
  uint8_t all_bits = 0;
  for (idx_t row = 0; row < count; ++row) {
    const idx_t index = format.sel->get_index(row);
    if (!format.validity.RowIsValid(index)) continue;
    const string_t& text = UnifiedVectorFormat::GetData<string_t>(format)[index];
    longest_text_ = std::max(longest_text_, static_cast<uint32_t>(text.GetSize()));
    text_bytes_ += static_cast<int64_t>(text.GetSize());
    for (const char byte : std::string_view(text.GetData(), text.GetSize())) all_bits |= static_cast<uint8_t>(byte);
  }
  is_ascii_ &= all_bits < kFirstNonAscii;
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

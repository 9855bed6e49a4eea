#include "iceberg/values.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"

namespace mirrorlake::iceberg {
namespace {

constexpr std::size_t kBoundLength = 16;

bool IsCutShort(const Type& type) { return type.kind == TypeKind::kString || type.kind == TypeKind::kBinary; }

}  // namespace

std::string ToLittleEndian(Int128 value, std::size_t size) {
  std::string bytes;
  for (; bytes.size() < size; value >>= 8) bytes.push_back(static_cast<char>(value));
  return bytes;
}

std::string ToBigEndian(Int128 value, std::size_t size) {
  if (size == 0) {
    size = 1;
    for (Int128 rest = value >> 7; rest != 0 && rest != -1; rest >>= 8) ++size;
  }
  std::string bytes = ToLittleEndian(value, size);
  std::ranges::reverse(bytes);
  return bytes;
}

Int128 FromBigEndian(std::string_view bytes) {
  if (bytes.empty() || bytes.size() > sizeof(Int128)) Fail(ErrorKind::kCorrupt, "a number has {} bytes", bytes.size());
  UInt128 bits = static_cast<signed char>(bytes.front()) < 0 ? ~UInt128{0} : 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<unsigned char>(byte);
  return static_cast<Int128>(bits);
}

Int128 FromLittleEndian(std::string_view bytes) { return FromBigEndian(std::string(bytes.rbegin(), bytes.rend())); }

std::string EncodeValue(const Type& type, const Scalar& value) {
  if (const auto* bytes = std::get_if<std::string>(&value)) return *bytes;
  switch (type.kind) {
    case TypeKind::kBoolean: return ToLittleEndian(std::get<Int128>(value), 1);
    case TypeKind::kInt:
    case TypeKind::kDate: return ToLittleEndian(std::get<Int128>(value), 4);
    case TypeKind::kFloat:
      return ToLittleEndian(std::bit_cast<std::int32_t>(static_cast<float>(std::get<double>(value))), 4);
    case TypeKind::kDouble: return ToLittleEndian(std::bit_cast<std::int64_t>(std::get<double>(value)), 8);
    case TypeKind::kDecimal: return ToBigEndian(std::get<Int128>(value));
    default: return ToLittleEndian(std::get<Int128>(value), 8);
  }
}

Scalar DecodeValue(const Type& type, std::string_view bytes) {
  switch (type.kind) {
    case TypeKind::kString:
    case TypeKind::kUuid:
    case TypeKind::kBinary:
    case TypeKind::kFixed: return std::string(bytes);
    case TypeKind::kDecimal: return FromBigEndian(bytes);
    case TypeKind::kBoolean: return Int128{FromLittleEndian(bytes) != 0 ? 1 : 0};
    case TypeKind::kFloat:
    case TypeKind::kDouble:
      // By length, not by type: a column that was widened keeps its old bounds.
      if (bytes.size() == 4) return double{std::bit_cast<float>(static_cast<std::int32_t>(FromLittleEndian(bytes)))};
      return std::bit_cast<double>(static_cast<std::int64_t>(FromLittleEndian(bytes)));
    default: return FromLittleEndian(bytes);
  }
}

Scalar ShortLowerBound(const Type& type, const Scalar& bound) {
  if (!IsCutShort(type)) return bound;
  const auto& bytes = std::get<std::string>(bound);
  if (type.kind == TypeKind::kBinary) return bytes.substr(0, kBoundLength);
  return std::string(FirstCodePoints(bytes, kBoundLength));
}

std::optional<Scalar> ShortUpperBound(const Type& type, const Scalar& bound) {
  const Scalar cut = ShortLowerBound(type, bound);
  if (cut == bound) return bound;
  // Raise the last byte that can rise. In text that is the end of a code point, short of where UTF-8 would carry.
  const bool is_text = type.kind == TypeKind::kString;
  std::string prefix = std::get<std::string>(cut);
  while (!prefix.empty()) {
    const auto last = static_cast<unsigned char>(prefix.back());
    if (is_text ? last != 0x7F && last != 0xBF : last != 0xFF) {
      ++prefix.back();
      return prefix;
    }
    while (is_text && prefix.size() > 1 && !StartsCodePoint(prefix.back())) prefix.pop_back();
    prefix.pop_back();
  }
  return std::nullopt;
}

}  // namespace mirrorlake::iceberg

#include "spark/values.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace mirrorlake::spark {
namespace {

using algebra::TypeKind;

std::string DecimalSql(Int128 unscaled, int scale) {
  std::string digits = std::format("{:0{}}", unscaled < 0 ? -unscaled : unscaled, scale + 1);
  if (scale > 0) digits.insert(digits.size() - static_cast<std::size_t>(scale), ".");
  return std::format("({}{}BD)", unscaled < 0 ? "-" : "", digits);
}

}  // namespace

void Refuse(std::string_view what) { Fail(ErrorKind::kUnsupported, "Spark cannot be given {}", what); }

std::string TypeSql(const algebra::Type& type) {
  static const std::map<std::string, std::string> kNames = {
      {"BOOLEAN", "BOOLEAN"},   {"TINYINT", "TINYINT"},
      {"SMALLINT", "SMALLINT"}, {"INTEGER", "INT"},
      {"BIGINT", "BIGINT"},     {"HUGEINT", "DECIMAL(38,0)"},
      {"FLOAT", "FLOAT"},       {"DOUBLE", "DOUBLE"},
      {"VARCHAR", "STRING"},    {"BLOB", "BINARY"},
      {"DATE", "DATE"},         {"TIMESTAMP", "TIMESTAMP_NTZ"},
      {"\"NULL\"", "INT"},      {"TIMESTAMP WITH TIME ZONE", "TIMESTAMP_LTZ"}};
  if (kNames.contains(type.name)) return kNames.at(type.name);
  if (type.name != std::format("DECIMAL({},{})", type.digits + type.scale, type.scale)) Refuse("the type " + type.name);
  return type.name;
}

std::string TextSql(std::string_view text) {
  const auto is_plain = [](char each) {
    return each >= ' ' && each <= '~' && !std::string_view("'\\$").contains(each);
  };
  return std::ranges::all_of(text, is_plain) ? Literal(text) : std::format("CAST(X'{}' AS STRING)", ToHex(text));
}

std::string ValueSql(const algebra::Type& type, const Scalar& value) {
  const std::string own = TypeSql(type);
  if (const auto* bytes = std::get_if<std::string>(&value))
    return type.kind == TypeKind::kText ? TextSql(*bytes) : std::format("X'{}'", ToHex(*bytes));
  if (const auto* real = std::get_if<double>(&value))
    return std::format("CAST(CAST('{}' AS DOUBLE) AS {})", *real, own);
  const Int128 number = std::get<Int128>(value);
  switch (type.kind) {
    case TypeKind::kBoolean: return number != 0 ? "true" : "false";
    case TypeKind::kDate:
      return std::format("date_from_unix_date({})", std::clamp<Int128>(number, -INT32_MAX, INT32_MAX));
    case TypeKind::kExact: return DecimalSql(number, type.scale);
    default:
      return std::format("CAST(timestamp_micros({}L) AS {})", std::clamp<Int128>(number, -INT64_MAX, INT64_MAX), own);
  }
}

}  // namespace mirrorlake::spark

#include "engine/source/spelling.h"

#include <duckdb/common/operator/cast_operators.hpp>
#include <duckdb/common/types/date.hpp>
#include <duckdb/common/types/timestamp.hpp>
#include <duckdb/common/vector_operations/unary_executor.hpp>

#include <charconv>

namespace mirrorlake::engine {
namespace {

using Id = LogicalTypeId;
using Text = std::string_view;

constexpr Text kDigits = "0123456789";
/// More would lose some as a DOUBLE, so such numbers stay text.
constexpr std::size_t kMostWholeDigits = 18;
constexpr int kFirstYear = 1000;

bool Take(Text& text, Text prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

Text TakeDigits(Text& text) {
  const Text digits = text.substr(0, text.find_first_not_of(kDigits));
  text.remove_prefix(digits.size());
  return digits;
}

/// Codes such as 007 are text.
bool StartsWithZero(Text text) {
  Take(text, "-");
  return text.size() > 1 && text[0] == '0' && kDigits.find(text[1]) != Text::npos;
}

template <class Native>
bool Casts(Text text) {
  Native value{};
  return TryCast::Operation(string_t(text.data(), static_cast<uint32_t>(text.size())), value, /*strict=*/true);
}

/// Takes thousands separators, and the ways in which accountants and typesetters write a minus.
bool ReadNumber(Text text, bool has_comma, bool is_whole, string& out) {
  const bool is_bracketed = text.starts_with('(') && text.ends_with(')');
  const bool is_accounted = is_bracketed || text.ends_with('-');
  if (is_accounted) text = text.substr(is_bracketed ? 1 : 0, text.size() - (is_bracketed ? 2 : 1));
  out = is_accounted || Take(text, "-") || Take(text, "\u2212") ? "-" : "";
  const Text first = TakeDigits(text);
  if (first.empty() || StartsWithZero(first)) return false;
  out += first;
  while (Take(text, has_comma ? "." : ",") || Take(text, "\u00A0") || Take(text, "\u202F") || Take(text, "'") ||
         (has_comma && Take(text, " "))) {
    const Text group = TakeDigits(text);
    if (group.size() != 3 || first.size() > 3 || first == "0") return false;
    out += group;
  }
  if (text.empty()) return !is_accounted && out.size() <= kMostWholeDigits;
  if (is_whole || !Take(text, has_comma ? "," : ".") || text.empty()) return false;
  return Casts<double>(out.append(".").append(text));
}

struct SpellingData final : FunctionData {
  SpellingData(Spelling how, string where) : spelling(std::move(how)), column(std::move(where)) {}

  unique_ptr<FunctionData> Copy() const override { return make_uniq<SpellingData>(spelling, column); }
  bool Equals(const FunctionData& other) const override {
    return other.Cast<SpellingData>().spelling.name() == spelling.name();
  }

  Spelling spelling;
  string column;
};

void ReadAll(DataChunk& arguments, ExpressionState& state, Vector& result) {
  const auto& data = state.expr.Cast<BoundFunctionExpression>().bind_info->Cast<SpellingData>();
  string buffer;
  const auto read = [&](string_t value, ValidityMask& mask, idx_t row) {
    const Text text = Trimmed({value.GetData(), value.GetSize()});
    const std::optional<Text> plain = text.empty() ? text : data.spelling.Read(text, buffer);
    if (!plain) {
      throw InvalidInputException(
          "Column %s has '%s', where the rows that were sampled have a %s. Pass sample_size = -1 to judge by all rows",
          data.column, string(text), data.spelling.name());
    }
    if (text.empty()) mask.SetInvalid(row);
    return StringVector::AddString(result, plain->data(), plain->size());
  };
  UnaryExecutor::ExecuteWithNulls<string_t, string_t>(arguments.data[0], result, arguments.size(), read);
}

}  // namespace

Text Trimmed(Text text) {
  while (!text.empty() && StringUtil::CharacterIsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && StringUtil::CharacterIsSpace(text.back())) text.remove_suffix(1);
  return text;
}

Spelling::Spelling(string name) : name_(std::move(name)) {
  constexpr Text kLike = " like ";
  const std::size_t like = name_.find(kLike);
  type_ = TransformStringToLogicalTypeId(name_.substr(0, like));
  is_plain_ = like == string::npos;
  const string form = is_plain_ ? "" : name_.substr(like + kLike.size());
  if (type_.IsNumeric()) {
    if (type_.id() == Id::DOUBLE || !is_plain_)
      convention_ = form.starts_with("1.") ? Convention::kComma : Convention::kPoint;
    return;
  }
  if (is_plain_) return;
  if (form.starts_with("%d") && form.find("%m") != string::npos) convention_ = Convention::kDayFirst;
  if (form.starts_with("%m")) convention_ = Convention::kMonthFirst;
  if (form.starts_with("%y")) convention_ = Convention::kYearFirst;
  for (const char* time : {"", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p"}) {
    const string problem = StrTimeFormat::ParseFormatSpecifier(form + time, formats_.emplace_back());
    if (!problem.empty()) throw InvalidInputException("%s is no format of a date: %s", form, problem);
    if (type_.id() == Id::DATE) break;
  }
}

bool Spelling::FitsPlainly(Text text) const {
  Text rest = text;
  if (type_.id() == Id::BOOLEAN) return kDigits.find(text[0]) == Text::npos && Casts<bool>(text);
  if (type_.id() == Id::TIME)
    return text.find(':') <= 2 && Casts<dtime_t>(text) && text.find_first_of("+-Z") == Text::npos;
  if (type_.IsNumeric()) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (StartsWithZero(text)) return false;
    if (end == text.end()) return error == std::errc();
    return type_.id() == Id::DOUBLE && text.find('_') == Text::npos && Casts<double>(text);
  }
  if (TakeDigits(rest).size() != 4) return false;
  if (type_.id() == Id::DATE) return Casts<date_t>(text);
  timestamp_t time{};
  bool has_offset = false;
  string_t zone(nullptr, 0);
  // Without an offset, a zoned time would depend on who reads it.
  return Timestamp::TryConvertTimestampTZ(text.data(), text.size(), time, /*use_offset=*/true, has_offset, zone) ==
             TimestampCastResult::SUCCESS &&
         zone.Empty() && has_offset == (type_.id() == Id::TIMESTAMP_TZ);
}

bool Spelling::ReadTime(Text text, string& buffer) const {
  constexpr Text kShortest = "31.01.24";
  // 1.2.10 is a version.
  if (name_.ends_with(".%y") && text.size() < kShortest.size()) return false;
  for (const StrpTimeFormat& format : formats_) {
    StrpTimeFormat::ParseResult parsed{};
    timestamp_t time{};
    if (!format.Parse(text.data(), text.size(), parsed) || parsed.data[0] < kFirstYear || !parsed.TryToTimestamp(time))
      continue;
    buffer = Timestamp::ToString(time);
    return true;
  }
  return false;
}

std::optional<Text> Spelling::Read(Text text, string& buffer) const {
  if (is_plain_) return FitsPlainly(text) ? std::optional(text) : std::nullopt;
  const bool fits = formats_.empty() ? ReadNumber(text, convention_ == Convention::kComma, type_.IsIntegral(), buffer)
                                     : ReadTime(text, buffer);
  return fits ? std::optional<Text>(buffer) : std::nullopt;
}

std::vector<Spelling> SpellingsFor(const string& date_format, const string& timestamp_format,
                                   const string& decimal_separator) {
  std::vector<Spelling> spellings;
  const auto add = [&](std::initializer_list<string> names) {
    for (const string& name : names) spellings.emplace_back(name);
  };
  if (!date_format.empty()) add({"DATE like " + date_format});
  for (const string& format : {timestamp_format, date_format}) {
    if (!format.empty()) add({TimestampsLike(format)});
  }
  add({"BOOLEAN", "BIGINT"});
  if (decimal_separator != ",") add({"DOUBLE", "BIGINT like 1,234", "DOUBLE like 1,234.5"});
  if (decimal_separator != ".") add({"BIGINT like 1.234", kWithDecimalComma});
  add({"DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIME"});
  if (!date_format.empty()) return spellings;
  for (const char* format :
       {"%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%m-%y",
        "%m-%d-%y", "%y-%m-%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"})
    add({string("DATE like ") + format, TimestampsLike(format)});
  return spellings;
}

ScalarFunction ReadAs() {
  const auto bind = [](ClientContext& context, ScalarFunction&,
                       vector<unique_ptr<Expression>>& arguments) -> unique_ptr<FunctionData> {
    const auto constant = [&](idx_t i) {
      if (!arguments[i]->IsFoldable()) throw BinderException("read_as takes a constant spelling and column");
      return ExpressionExecutor::EvaluateScalar(context, *arguments[i]).ToString();
    };
    return make_uniq<SpellingData>(Spelling(constant(1)), constant(2));
  };
  ScalarFunction function("read_as", {LogicalType::VARCHAR, LogicalType::VARCHAR, LogicalType::VARCHAR},
                          LogicalType::VARCHAR, ReadAll, bind);
  function.SetFallible();
  return function;
}

}  // namespace mirrorlake::engine

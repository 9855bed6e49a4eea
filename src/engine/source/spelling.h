#pragma once

#include <duckdb/function/scalar/strftime_format.hpp>

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// One way in which files write the values of a type, such as numbers with a decimal comma.
class Spelling {
 public:
  /// Where a value can be read in two ways, each is of another convention.
  enum class Convention : uint8_t { kNone, kPoint, kComma, kDayFirst, kMonthFirst, kYearFirst };

  explicit Spelling(string name);

  /// The value as DuckDB's cast takes it, in `text` or in `buffer`. Nothing if it is not spelled this way.
  std::optional<std::string_view> Read(std::string_view text, string& buffer) const;

  const string& name() const { return name_; }
  const LogicalType& type() const { return type_; }
  Convention convention() const { return convention_; }
  /// Whether DuckDB's readers take it as it is.
  bool is_plain() const { return is_plain_; }

 private:
  bool FitsPlainly(std::string_view text) const;
  bool ReadTime(std::string_view text, string& buffer) const;

  string name_;  ///< A type's, with an example of the number or the format of the time unless it is plain.
  LogicalType type_;
  Convention convention_ = Convention::kNone;
  bool is_plain_ = false;
  std::vector<StrpTimeFormat> formats_;
};

inline constexpr const char* kWithDecimalComma = "DOUBLE like 1.234,5";
inline string TimestampsLike(const string& format) { return "TIMESTAMP like " + format; }

/// Those to try on a file's columns, the preferred first. There are at most 64. Each option may be empty.
std::vector<Spelling> SpellingsFor(const string& date_format, const string& timestamp_format,
                                   const string& decimal_separator);

std::string_view Trimmed(std::string_view text);

/// `read_as(text, spelling, column)` gives what `Spelling::Read` does, or fails with the value and the column.
ScalarFunction ReadAs();

}  // namespace mirrorlake::engine

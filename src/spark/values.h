#pragma once

#include "algebra/expr.h"

/// Spark SQL that gives just what DuckDB would, under the settings that we give its session. All else is refused, by
/// name.
namespace mirrorlake::spark {

[[noreturn]] void Refuse(std::string_view what);

/// A time without a zone is TIMESTAMP_NTZ, and a HUGEINT has only 38 digits.
std::string TypeSql(const algebra::Type& type);
std::string TextSql(std::string_view text);
/// An exact number may be beyond its type, for comparing with.
std::string ValueSql(const algebra::Type& type, const Scalar& value);

}  // namespace mirrorlake::spark

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "catalog/reflection.h"

namespace mirrorlake::sql {

enum class OnExisting : std::uint8_t { kFail, kKeep, kReplace };

struct CreateReflection {
  std::string name;
  /// Names are as written. A measure without a list has no kinds.
  catalog::ReflectionDefinition definition;
  std::vector<std::string> target;  ///< The name of an external reflection's table.
  OnExisting on_existing = OnExisting::kFail;
};

struct DropReflection {
  std::string name_or_id;
  bool if_exists = false;
};

struct SetAcceleration {
  catalog::ReflectionKind kind = catalog::ReflectionKind::kRaw;
  bool enabled = true;
};

struct RefreshReflections {};

/// ALTER {TABLE | VIEW | DATASET | PDS | VDS} dataset action.
struct ReflectionStatement {
  std::vector<std::string> dataset;  ///< The one to three parts of its name, without quotes.
  std::variant<CreateReflection, DropReflection, SetAcceleration, RefreshReflections> action;
};

struct ExplainReflections {
  std::string query;
};

/// Anything else is DuckDB's to parse.
struct EngineStatement {
  /// With the layout clauses of CREATE TABLE blanked out, so that positions in DuckDB's messages still hold.
  std::string sql;
  catalog::Layout layout;
};

using Statement = std::variant<EngineStatement, ReflectionStatement, ExplainReflections>;

/// Parses one statement, with or without its semicolon. Of a plain query it reads only the first words.
Statement Parse(std::string_view written);

}  // namespace mirrorlake::sql

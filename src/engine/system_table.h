#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace mirrorlake::engine {

inline constexpr const char* kSystemSchema = "sys";

/// The lake as the scanning statement sees it.
struct SystemView {
  const catalog::State& state;
  /// Whether the reflection's materialization holds just what its definition gives now.
  std::function<bool(const catalog::Reflection&)> is_fresh;
};

/// A read-only table of the schema `sys`, whose rows are made when it is scanned.
struct SystemTable {
  enum class Type : std::uint8_t { kText, kInteger, kReal, kBoolean, kTime, kTexts };
  /// A `kTime` is milliseconds since 1970.
  using Value = std::variant<std::monostate, std::string, std::int64_t, double, bool, std::vector<std::string>>;
  /// Columns past its end are NULL.
  using Row = std::vector<Value>;

  std::string name;
  std::vector<std::pair<std::string, Type>> columns;
  std::function<std::vector<Row>(const SystemView&)> rows;
};

}  // namespace mirrorlake::engine

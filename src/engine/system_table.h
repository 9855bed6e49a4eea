#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/user.h"

namespace mirrorlake::engine {

inline constexpr const char* kSystemSchema = "sys";

struct ReflectionHealth {
  catalog::Freshness freshness;
  bool can_answer = false;  ///< It is fresh, or its tables' changes can be made up for or overlooked.
  std::string invalidity;   ///< Why its definition no longer binds, if it does not.
};

/// How a learned layout is doing. Its shares are of the table's rows, for the queries that it was trained on.
struct LayoutReport {
  struct Feature {
    std::string text;
    double weight = 0;
    std::int64_t blocks_skipped = 0;  ///< By a query that asks for just this.
  };

  std::string id;
  std::string method;  ///< Or "damaged", if its file cannot be read.
  std::int64_t block_rows = 0;
  double queries = 0;
  std::int64_t blocks = 0;  ///< Of the files that have bits.
  std::int64_t files_without_bits = 0;
  std::optional<double> share_when_built;
  std::optional<double> share_now;
  std::vector<Feature> features;
};

/// The lake as the scanning statement sees it.
struct SystemView {
  const Storage& storage;
  catalog::Catalog& catalog;
  const catalog::State& state;
  const catalog::User& user;
  std::int64_t now_ms = 0;    ///< By the lake's clock.
  catalog::ContentPtr table;  ///< The argument of a function.
  /// Of any reference. Null if it has been dropped, or its source cannot be reached.
  std::function<const catalog::State*(const std::string&)> state_of;
  std::function<ReflectionHealth(const catalog::State&, const catalog::Reflection&)> health_of;
  /// A bound or a partition value, as SQL would print it.
  std::function<std::string(const iceberg::Type&, const Scalar&)> text_of;
  /// Of the table that has this metadata file. Nothing if it has no learned layout, or cannot be read.
  std::function<std::optional<LayoutReport>(const std::string&)> layout_of;
};

/// A read-only table of the schema `sys`, whose rows are made when it is scanned.
struct SystemTable {
  enum class Type : std::uint8_t { kText, kInteger, kReal, kBoolean, kTime, kPreciseTime, kTexts, kMap };
  using Map = std::map<std::string, std::string>;
  /// A `kTime` is milliseconds since 1970, and a `kPreciseTime` microseconds.
  using Value = std::variant<std::monostate, std::string, std::int64_t, double, bool, std::vector<std::string>, Map>;
  /// Columns past its end are NULL.
  using Row = std::vector<Value>;

  std::string name;
  std::vector<std::pair<std::string, Type>> columns;
  std::function<std::vector<Row>(const SystemView&)> rows;
  /// Then it is not in `sys`, but is called with the name of a table.
  bool is_function = false;
};

}  // namespace mirrorlake::engine

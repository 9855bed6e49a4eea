#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mirrorlake {

struct ResultColumn {
  std::string name;
  std::string type = "VARCHAR";  ///< As DuckDB names it.
  bool is_number = false;
};

/// The text of `CAST(value AS VARCHAR)`, or nothing for NULL.
using Cell = std::optional<std::string_view>;

/// What a statement returned. The statement has finished, so reading cannot change or undo it.
class Rows {
 public:
  enum class Kind : std::uint8_t {
    kData,
    kChangeCount,  ///< One cell: the number of rows written.
    kPlan,         ///< Of EXPLAIN: each row is a title and a drawing.
    kNothing,      ///< Of a statement such as SET or DROP. There may be columns, but no rows.
  };

  virtual ~Rows() = default;
  virtual Kind kind() const = 0;
  virtual const std::vector<ResultColumn>& columns() const = 0;
  virtual std::int64_t count() const = 0;
  /// The cells of some more whole rows, row after row, valid until the next call. Empty at the end.
  virtual std::span<const Cell> Next() = 0;
};

}  // namespace mirrorlake

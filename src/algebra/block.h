#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "algebra/expr.h"

namespace mirrorlake::algebra {

struct Block;

/// Something that a block reads: a table at one data version, a plan that the algebra cannot open, or other blocks.
struct Source {
  /// Equal for two sources only if they hold the same rows, with the same keys for their columns.
  Digest identity;
  std::string name;              ///< For people.
  const void* handle = nullptr;  ///< The engine's own.
  bool unstable = false;         ///< Its rows may differ between two readings.
  /// If set, the source is the padded side of a left join with the sources before it, on these conjuncts.
  std::optional<Exprs> left_join_on;
  /// It is a subquery such as IN or EXISTS, joined row by row in a way that only the engine knows. `left_join_on` then
  /// has one call, whose arguments are all that the join reads of the sources before it.
  bool is_attached = false;
  /// By column key, if it can be told. It may have to read metadata.
  std::function<bool(std::uint64_t)> has_no_nulls;
  /// Set for a plan. False if it picks rows as it likes, as LIMIT does, or cannot be run apart from its place.
  std::function<bool()> is_repeatable;
  bool has_row_ids = false;
  bool is_delta = false;  ///< It has only the changes to a table.

  /// If set, it has no handle, and its rows are those of all these blocks. A column's key is its position in them.
  std::shared_ptr<const std::vector<Block>> parts;
  bool is_unnested = false;  ///< See `Unnested`.
  /// Of rows that the engine holds, the key of each column, if that is not its position.
  std::vector<std::uint64_t> keys;

  bool IsSubquery() const { return is_repeatable != nullptr; }
};

struct Grouping {
  Exprs keys;
  /// The grouping sets, as positions in `keys`. Empty if there is just the one set of all keys.
  std::vector<std::set<std::size_t>> sets;
};

/// SELECT outputs FROM sources WHERE predicates GROUP BY keys HAVING having: the shape of both queries and reflections.
///
/// All expressions are over the sources' columns. In a block that groups, outputs and `having` read them only within
/// aggregates and within `GroupKey`s.
struct Block {
  std::vector<Source> sources;
  Exprs predicates;
  std::optional<Grouping> grouping;
  Exprs having;
  Exprs outputs;

  /// Calls `visit` with every expression of the block, which it may replace.
  void ForEachExpr(const std::function<void(Expr&)>& visit);
  /// The columns that the block reads, each once.
  Exprs Columns() const;

  /// Stands for the block's rows, whatever its outputs.
  Digest Identity() const;
  /// Whether the rows themselves, and not just some outputs, may differ between two readings.
  bool HasUnstableRows() const;
  /// Whether several blocks of one plan can read its sources, and would all see the same rows.
  bool IsRepeatable() const;

  /// Conjuncts that hold for each row of a source that makes a difference to the block. That source is 0 in them.
  Exprs FiltersOn(std::size_t source) const;
  /// Turns left joins into inner ones where the predicates reject their padded rows.
  void SimplifyJoins();
};

/// The value of the key at `position` in a grouped row. Under grouping sets it may be NULL where the key is not.
Expr GroupKey(std::size_t position, const Expr& key);
/// An expression over a grouped row without grouping sets, as one over any of the group's rows.
Expr WithoutGroupKeys(const Expr& expr);
/// Whether an expression over a grouped row has the same value over each of the group's rows.
bool ReadsOnlyWholeKeys(const Expr& expr);
/// GROUPING() of the keys at these positions.
Expr GroupingOf(const std::vector<std::size_t>& positions);

/// The expression with each column moved to the source that `positions` gives for its own.
Expr MoveToSources(const Expr& expr, const std::vector<std::size_t>& positions);

/// The positions of those whose columns are read.
std::set<std::size_t> SourcesOf(const Exprs& exprs);

}  // namespace mirrorlake::algebra

#pragma once

#include <string_view>
#include <vector>

#include "rewrite/translator.h"

namespace mirrorlake::rewrite {

/// Derives a query's aggregates from a materialization whose rows are groups.
class Rollup {
 public:
  /// `dimensions` translates what is the same for all the rows of a stored group.
  /// A grand total has its one group even if there are no rows, so that `may_be_empty`.
  Rollup(Translator& dimensions, Evaluator& evaluator, std::function<bool(const Expr& column)> is_never_null,
         bool may_be_empty)
      : dimensions_(dimensions),
        evaluator_(evaluator),
        is_never_null_(std::move(is_never_null)),
        may_be_empty_(may_be_empty) {}

  void AddMeasure(const Expr& aggregate, const Expr& column) { measures_.emplace_back(aggregate, column); }
  /// The aggregate's value, as an aggregation over stored groups. Null if they do not determine it.
  Expr OverGroups(const Expr& aggregate);
  /// The aggregate's value where each of the query's groups is one stored group. Null if it is not stored.
  Expr OfOneGroup(const Expr& aggregate);

 private:
  /// Each stored group's share of an aggregate, and which of the groups count.
  struct Partials {
    Expr values;
    Expr filter;
  };

  Expr Stored(std::string_view function, const Expr& value, const Expr& filter) const;
  Expr RowCount() const { return Stored("count", nullptr, True()); }
  /// `function` of `value` within one stored group. A null `value` is COUNT's star.
  Expr Partial(const std::string& function, const Expr& value);
  Expr PartialOfDimension(const std::string& function, const Expr& value);
  Expr PartialOfCase(const std::string& function, const Expr& value);
  Expr PartialOfArithmetic(const std::string& function, const Expr& value);
  bool IsNeverNull(const Expr& value) const;
  Expr MergeStates(const Expr& aggregate);
  Expr MergeDistinctValues(const Expr& aggregate);
  std::optional<Partials> PartialsOf(const std::string& function, const Expr& aggregate);
  Expr Total(const std::string& function, const Expr& aggregate);

  Translator& dimensions_;
  Evaluator& evaluator_;
  std::function<bool(const Expr&)> is_never_null_;
  bool may_be_empty_;
  std::vector<std::pair<Expr, Expr>> measures_;
};

}  // namespace mirrorlake::rewrite

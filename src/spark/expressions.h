#pragma once

#include <span>

#include "algebra/expr.h"

namespace mirrorlake::spark {

/// Prints expressions for a Spark session in UTC, so that they give what they do in a DuckDB session of any zone.
class ExpressionPrinter {
 public:
  /// Gives the SQL for a part that is an input, as a column is, and nothing for any other.
  using Inputs = std::function<std::optional<std::string>(const algebra::Expr&)>;

  ExpressionPrinter(std::string time_zone, Inputs inputs)
      : time_zone_(std::move(time_zone)), inputs_(std::move(inputs)) {}

  std::string Print(const algebra::Expr& expr) const;

 private:
  std::string PrintOperator(const algebra::Expr& expr) const;
  std::string PrintCall(const algebra::Expr& call) const;
  std::optional<std::string> PrintTimeCall(const algebra::Expr& call) const;
  std::string PrintCast(const algebra::Expr& cast) const;
  std::string PrintAggregate(const algebra::Expr& aggregate) const;
  std::string List(std::span<const algebra::Expr> args, std::string_view separator) const;
  /// A date or a time of either kind, as the session's clocks show it.
  std::string LocalTime(const algebra::Expr& time) const;
  /// The reverse. Only UTC is sure to be free of hours that come twice or never, which the two settle differently.
  std::string FromLocalTime(const std::string& time, const algebra::Expr& result) const;

  std::string time_zone_;
  Inputs inputs_;
};

}  // namespace mirrorlake::spark

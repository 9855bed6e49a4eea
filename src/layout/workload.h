#pragma once

#include "layout/filter.h"
#include "layout/rows.h"

/// From the filters of a log to subjects, and to filters over their cells.
namespace mirrorlake::layout {

/// The predicates of one scan of the table, which is source 0 in them, and how often the log has them.
struct Logged {
  algebra::Exprs predicates;
  double weight = 1;
};

struct Subject {
  algebra::Expr expr;
  double weight = 0;
  std::map<Scalar, double> bounds;  ///< Where the log cuts its values, with weights.
};

struct Query {
  Filter filter;
  double weight = 0;
};

/// All that the predicates test of the table's rows alone, and in the same way each time. The heaviest come first.
std::vector<Subject> SubjectsOf(std::span<const Logged> log);

/// The distinct filters of the log, or a fair sample of them if there are thousands. A template becomes many, whose
/// parameters take their values from rows of the sample. What holds for all of the sample is left out.
std::vector<Query> QueriesOf(std::span<const Logged> log, const algebra::Exprs& subjects, std::span<const Scale> scales,
                             std::span<const Cell* const> sample);

}  // namespace mirrorlake::layout

#include "engine/scan/column_filter.h"

#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>

#include "algebra/implication.h"
#include "engine/expression/lift_expression.h"

namespace mirrorlake::engine {
namespace {

/// A superset of the values that pass a filter.
struct Admitted {
  algebra::ValueSet values;
  bool is_exact = false;
};

/// By the same reasoning that matches reflections.
Admitted AdmittedBy(ClientContext& context, const LogicalType& type, const TableFilter& filter) {
  const ColumnBinding binding(0, 0);
  const unique_ptr<Expression> bound = filter.ToExpression(BoundColumnRefExpression(type, binding));
  const Expr column = algebra::Column({}, ToAlgebra(type), "");
  ExpressionLifter lifter(context, Lifetime::kQuery);
  const Expr predicate = lifter.Lift(*bound, {{binding, column}});
  if (std::optional<algebra::Range> range = algebra::AsRange(predicate);
      range && algebra::Same(range->subject, column)) {
    return {std::move(range->values), true};
  }
  return {algebra::Facts({predicate}).ValuesOf(column)};
}

/// Whether the filter has the bound of a top-N query in it.
bool Moves(const TableFilter& filter) {
  switch (filter.filter_type) {
    case TableFilterType::OPTIONAL_FILTER: return Moves(*filter.Cast<OptionalFilter>().child_filter);
    case TableFilterType::CONJUNCTION_AND:
    case TableFilterType::CONJUNCTION_OR:
      return std::ranges::any_of(static_cast<const ConjunctionFilter&>(filter).child_filters,
                                 [](const auto& child) { return Moves(*child); });
    default: return filter.filter_type == TableFilterType::DYNAMIC_FILTER;
  }
}

}  // namespace

ColumnFilter::ColumnFilter(ClientContext& client, idx_t position_in_scan, LogicalType column_type,
                           const TableFilter& filter)
    : context(client), position(position_in_scan), type(std::move(column_type)) {
  Add(filter, false);
}

void ColumnFilter::Add(const TableFilter& filter, bool is_optional) {
  if (filter.filter_type == TableFilterType::CONJUNCTION_AND) {
    for (const auto& child : filter.Cast<ConjunctionAndFilter>().child_filters) Add(*child, is_optional);
  } else if (filter.filter_type == TableFilterType::OPTIONAL_FILTER) {
    Add(*filter.Cast<OptionalFilter>().child_filter, true);
  } else if (filter.filter_type == TableFilterType::BLOOM_FILTER) {
    const auto& bloom = filter.Cast<BFTableFilter>();
    if (bloom.GetKeyType() == type) blooms.push_back(&bloom);
  } else if (Moves(filter)) {
    moving.push_back(&filter);
  } else {
    const Admitted admitted = AdmittedBy(context, type, filter);
    values = values.Intersect(admitted.values);
    if (is_optional && !admitted.is_exact) return;
    parts.push_back({filter.ToExpression(BoundReferenceExpression(type, 0)), is_optional, admitted.is_exact});
  }
}

algebra::ValueSet ColumnFilter::ValuesNow() const {
  algebra::ValueSet now = values;
  for (const TableFilter* filter : moving) now = now.Intersect(AdmittedBy(context, type, *filter).values);
  return now;
}

}  // namespace mirrorlake::engine

#include "engine/scan/column_filter.h"

#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/filter/dynamic_filter.hpp>
#include <duckdb/planner/filter/in_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>

#include "algebra/range.h"
#include "engine/common/scalars.h"

namespace mirrorlake::engine {
namespace {

using algebra::Compared;
using algebra::Op;
using algebra::ValueSet;

/// A superset of the values that pass a filter.
struct Admitted {
  ValueSet values = ValueSet::Everything();
  bool is_exact = false;
  bool moves = false;
};

Admitted OfComparison(const LogicalType& type, ExpressionType comparison, const Value& constant) {
  const std::optional<Scalar> scalar = constant.type() == type ? ToScalar(constant) : std::nullopt;
  if (!scalar) return {};
  switch (comparison) {
    case ExpressionType::COMPARE_EQUAL: return {Compared(Op::kEqual, *scalar, false), true};
    case ExpressionType::COMPARE_NOTEQUAL: return {Compared(Op::kNotEqual, *scalar, false), true};
    case ExpressionType::COMPARE_LESSTHAN: return {Compared(Op::kLess, *scalar, false), true};
    case ExpressionType::COMPARE_LESSTHANOREQUALTO: return {Compared(Op::kLessOrEqual, *scalar, false), true};
    case ExpressionType::COMPARE_GREATERTHAN: return {Compared(Op::kLess, *scalar, true), true};
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return {Compared(Op::kLessOrEqual, *scalar, true), true};
    default: return {};
  }
}

Admitted Combine(const std::vector<Admitted>& parts, bool is_union) {
  Admitted whole{.is_exact = std::ranges::all_of(parts, &Admitted::is_exact),
                 .moves = std::ranges::any_of(parts, &Admitted::moves)};
  std::vector<ValueSet> alternatives;
  for (const Admitted& part : parts) {
    if (is_union) {
      alternatives.push_back(part.values);
    } else {
      whole.values = whole.values.Intersect(part.values);
    }
  }
  if (is_union) whole.values = ValueSet::Union(alternatives);
  return whole;
}

Admitted Of(const LogicalType& type, const TableFilter& filter) {
  std::vector<Admitted> parts;
  switch (filter.filter_type) {
    case TableFilterType::IS_NULL: return {ValueSet::OnlyNull(), true};
    case TableFilterType::IS_NOT_NULL: return {ValueSet::NotNull(), true};
    case TableFilterType::OPTIONAL_FILTER: return Of(type, *filter.Cast<OptionalFilter>().child_filter);
    case TableFilterType::CONSTANT_COMPARISON:
      return OfComparison(type, filter.Cast<ConstantFilter>().comparison_type, filter.Cast<ConstantFilter>().constant);
    case TableFilterType::IN_FILTER:
      for (const Value& value : filter.Cast<InFilter>().values) {
        parts.push_back(OfComparison(type, ExpressionType::COMPARE_EQUAL, value));
      }
      return Combine(parts, true);
    case TableFilterType::CONJUNCTION_AND:
    case TableFilterType::CONJUNCTION_OR:
      for (const auto& child : static_cast<const ConjunctionFilter&>(filter).child_filters)
        parts.push_back(Of(type, *child));
      return Combine(parts, filter.filter_type == TableFilterType::CONJUNCTION_OR);
    case TableFilterType::DYNAMIC_FILTER: {
      const auto& bound = filter.Cast<DynamicFilter>().filter_data;
      if (!bound) return {};
      const std::scoped_lock lock(bound->lock);
      return {.values = bound->initialized ? Of(type, *bound->filter).values : ValueSet::Everything(), .moves = true};
    }
    default: return {};
  }
}

}  // namespace

ColumnFilter::ColumnFilter(idx_t position_in_scan, const LogicalType& column_type, const TableFilter& filter)
    : position(position_in_scan), type(column_type) {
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
  } else if (const Admitted admitted = Of(type, filter); admitted.moves) {
    moving.push_back(&filter);
  } else {
    values = values.Intersect(admitted.values);
    if (is_optional && !admitted.is_exact) return;
    parts.push_back({filter.ToExpression(BoundReferenceExpression(type, 0)), is_optional, admitted.is_exact});
  }
}

ValueSet ColumnFilter::ValuesNow() const {
  ValueSet now = values;
  for (const TableFilter* filter : moving) now = now.Intersect(Of(type, *filter).values);
  return now;
}

}  // namespace mirrorlake::engine

#include "advisor/need.h"

#include <algorithm>
#include <chrono>

#include "algebra/implication.h"
#include "rewrite/aggregates.h"

namespace mirrorlake::advisor {
namespace {

using catalog::MeasureKind;

bool IsParameter(const Expr& expr) { return expr->op == Op::kCall && expr->name == kParameter; }

bool ComparesWithConstant(const Expr& expr) {
  const auto is_constant = [](const Expr& arg) { return arg->op == Op::kConstant; };
  return expr->type->kind == TypeKind::kBoolean && std::ranges::any_of(expr->args, is_constant);
}

bool HasPart(const Expr& expr, bool (*is_wanted)(const Expr&)) {
  return is_wanted(expr) || std::ranges::any_of(expr->args, [&](const Expr& arg) { return HasPart(arg, is_wanted); });
}

/// Whether a layout that is learned from some constants also serves others.
bool IsMadeOfRanges(const Expr& predicate) {
  if (AsRange(predicate)) return true;
  if (predicate->op == Op::kAnd) return std::ranges::any_of(predicate->args, IsMadeOfRanges);
  return predicate->op == Op::kOr && std::ranges::all_of(predicate->args, IsMadeOfRanges);
}

/// The larger of a month and a day within which a range of dates or timestamps never cuts. Empty if there is none.
std::string_view UnitOf(const Range& range) {
  const Type& type = *range.subject->type;
  if (type.name != "DATE" && type.name != "TIMESTAMP") return {};
  const Int128 per_day = type.name == "DATE" ? 1 : kMicrosPerDay;
  bool is_by_month = true;
  for (const Interval& interval : range.values.intervals()) {
    for (const std::optional<Scalar>& bound : {interval.low, interval.high}) {
      const Int128 time = bound ? std::get<Int128>(*bound) : 0;
      if (time % per_day != 0) return {};
      const std::chrono::sys_days day(std::chrono::days(static_cast<std::int64_t>(time / per_day)));
      is_by_month &= std::chrono::year_month_day(day).day() == std::chrono::day(1);
    }
  }
  return is_by_month ? "month" : "day";
}

/// That of the measure from which an aggregate can be put together, if there is one.
std::optional<MeasureKind> KindFor(const Expr& aggregate) {
  const std::string& name = aggregate->name;
  if (aggregate->args.size() != 2) return std::nullopt;
  if (name == "min") return MeasureKind::kMin;
  if (name == "max") return MeasureKind::kMax;
  if (name == "count") return MeasureKind::kCount;
  if (!rewrite::IsNumber(rewrite::ValueOf(aggregate))) return std::nullopt;
  if (name == "sum" || name == "avg") return MeasureKind::kSum;
  return StateSharedBy(name) != nullptr ? std::optional(MeasureKind::kVariance) : std::nullopt;
}

class NeedReader {
 public:
  NeedReader(const Block& block, const JoinTree& tree, const Constancy& constancy, Family& family)
      : block_(block), tree_(tree), constancy_(constancy), family_(family) {}

  Design Run() && {
    Exprs join_conditions;
    for (const JoinTree::Branch& branch : tree_.branches) {
      need_.joined.insert(branch.member);
      if (branch.is_inner) need_.inner.insert(branch.member);
      if (branch.is_inner) join_conditions.append_range(branch.on);
    }
    joined_ = Facts(join_conditions);
    ReadPredicates();
    for (std::size_t i = 0; i < block_.sources.size(); ++i) {
      if (!tree_.Has(i)) OfferAll(block_.sources[i].left_join_on.value_or(Exprs()));
    }
    need_.is_grouped = block_.grouping.has_value();
    OfferAll(block_.grouping ? block_.grouping->keys : block_.outputs);
    for (const Exprs* exprs : {&block_.outputs, &block_.having}) {
      for (const Expr& expr : *exprs) ForEach(Op::kAggregate, expr, [&](const Expr& each) { ReadAggregate(each); });
    }
    return std::move(need_);
  }

 private:
  /// In the family's terms, if a reflection can hold it. Otherwise null.
  Expr Storable(const Expr& expr) {
    if (!tree_.Holds(expr) || (expr->op != Op::kColumn && !constancy_.Fixes(expr))) return nullptr;
    // A key has one name in all designs: that on the side of the fact table.
    const auto member = [&](const Expr& column) { return tree_.InFamily(column)->column.source; };
    const Expr stored =
        tree_.InFamily(expr->op == Op::kColumn ? std::ranges::min(joined_.EqualTo(expr), {}, member) : expr);
    return family_.CanStore(stored) ? stored : nullptr;
  }

  void ReadPredicates() {
    std::map<Digest, Exprs> by_subject;
    for (const Expr& predicate : block_.predicates) {
      if (joined_.Implies(predicate)) continue;
      if (const Expr stored = Storable(predicate)) {
        AddOnce(need_.where, stored);
        continue;
      }
      Offer(predicate);
      if (tree_.Holds(predicate) && (IsMadeOfRanges(predicate) || HasPart(predicate, IsParameter)))
        by_subject[SubjectOf(predicate)].push_back(tree_.InFamily(predicate));
    }
    for (auto& [subject, conjuncts] : by_subject) need_.filters.push_back(Predicate(Op::kAnd, std::move(conjuncts)));
  }

  /// Adds the dimensions from which the expression can be computed.
  void Offer(const Expr& expr) {
    const bool is_collection = expr->type->is_collection;
    const bool is_widened = expr->op == Op::kCast && rewrite::IsNumber(expr) && rewrite::IsNumber(expr->args[0]);
    if (const Expr stored = is_widened || (is_collection && expr->op != Op::kColumn) ? nullptr : Storable(expr)) {
      AddOnce(need_.dimensions, stored);
      need_.is_grouped &= !is_collection;
    } else if (const Expr floor = FloorFor(expr)) {
      AddOnce(need_.dimensions, floor);
    } else {
      OfferAll(expr->args);
    }
  }

  void OfferAll(const Exprs& exprs) {
    for (const Expr& expr : exprs) Offer(expr);
  }

  /// A rounded time that decides the predicate. That bounds are whole months may be chance, unless it is a habit.
  Expr FloorFor(const Expr& predicate) {
    const std::optional<Range> range = tree_.Holds(predicate) ? AsRange(predicate) : std::nullopt;
    if (!range || range->subject->op != Op::kColumn) return nullptr;
    std::string_view unit = UnitOf(*range);
    if (unit == "month" && !constancy_.covers_filters) unit = "day";
    if (unit.empty() || (unit == "day" && range->subject->type->name == "DATE")) return nullptr;
    return family_.Truncated(unit, tree_.InFamily(range->subject));
  }

  void ReadAggregate(const Expr& aggregate) {
    Offer(rewrite::FilterOf(aggregate));
    const std::optional<MeasureKind> kind = KindFor(aggregate);
    const bool ignores_repeats = aggregate->distinct || aggregate->name == "approx_count_distinct";
    if (kind && !ignores_repeats) {
      Measure(rewrite::ValueOf(aggregate), *kind);
      return;
    }
    OfferAll(aggregate->args);
    need_.is_grouped &= ignores_repeats || aggregate->args.size() == 1;
  }

  void Measure(const Expr& value, MeasureKind kind) {
    const Exprs& args = value->args;
    if (const Expr stored = value->type->is_collection ? nullptr : Storable(value)) {
      need_.AddMeasure(stored, {kind});
    } else if (kind == MeasureKind::kVariance) {
      need_.is_grouped = false;
      Offer(value);
    } else if (value->op == Op::kCase) {
      for (std::size_t i = 0; i < args.size(); ++i)
        i % 2 == 0 && i + 1 < args.size() ? Offer(args[i]) : Measure(args[i], kind);
    } else if (value->op == Op::kCast && rewrite::IsHarmlessCast("sum", value)) {
      Measure(args[0], kind);
    } else {
      Offer(value);
    }
  }

  const Block& block_;
  const JoinTree& tree_;
  const Constancy& constancy_;
  Family& family_;
  Facts joined_;
  Design need_;
};

}  // namespace

bool MayHaveParameter(const Expr& expr) { return HasPart(expr, ComparesWithConstant); }

bool Constancy::Fixes(const Expr& expr) const {
  return !expr->unstable && steady.contains(expr->digest) && !HasPart(expr, IsParameter) &&
         (covers_filters || !MayHaveParameter(expr));
}

Design NeedOf(const Block& block, const JoinTree& tree, const Constancy& constancy, Family& family) {
  return NeedReader(block, tree, constancy, family).Run();
}

}  // namespace mirrorlake::advisor

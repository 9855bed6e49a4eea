#include "rewrite/translator.h"

#include <algorithm>
#include <format>

namespace mirrorlake::rewrite {

void Translator::Add(const Expr& value, const Expr& column, Use use) {
  // A constant is better computed: it costs no read, and ranges need to see it.
  if (value->unstable || value->op == Op::kConstant) return;
  stored_.try_emplace(facts_.Canonical(value)->digest, column, use);
  const std::optional<TimeFloor> floor = TimeFloor::Of(value);
  if (floor && (floor->time->type->kind != TypeKind::kTimestampTz || evaluator_.IsGregorian()))
    floors_.emplace_back(*floor, column);
}

Expr Translator::Find(const Expr& value, Use use) const {
  const auto found = stored_.find(facts_.Canonical(value)->digest);
  const bool suffices = found != stored_.end() && (found->second.use == Use::kWhole || use == Use::kCompared);
  return suffices ? found->second.column : nullptr;
}

Expr Translator::Translate(const Expr& expr, Use use) {
  if (expr->op == Op::kConstant) return expr;
  if (Expr column = Find(expr, use)) return column;
  if (expr->op == Op::kColumn) return TranslateColumn(expr);
  if (Expr translated = TranslateArguments(expr)) return translated;
  for (const auto& [floor, column] : floors_) {
    const Expr coarse = floor.Rewrite(expr, column, evaluator_);
    if (Expr translated = coarse ? TranslateArguments(coarse) : nullptr) return translated;
  }
  return nullptr;
}

bool Translator::TranslateAll(Exprs& exprs, Use use) {
  return std::ranges::all_of(exprs, [&](Expr& expr) { return (expr = Translate(expr, use)) != nullptr; });
}

std::string Translator::WhyNot(const Expr& filter) const {
  const std::string column = ToText(missing_);
  for (const auto& [floor, stored] : floors_) {
    if (!Same(floor.time, missing_)) continue;
    const std::string_view unit = NameOf(floor.grain);
    return filter ? std::format("it groups {} by {}, but the filter {} cuts within a {}", column, unit, ToText(filter),
                                unit)
                  : std::format("it groups {} by {}, but the query needs it finer", column, unit);
  }
  if (Find(missing_, Use::kCompared))
    return std::format("it groups equal values of {} that the query tells apart", column);
  return std::format("the query needs column {}, which is not among its display columns or dimensions", column);
}

Expr Translator::TranslateColumn(const Expr& column) {
  const auto remains = [&](const Expr& each) {
    return each->column.source >= replaced_.size() || !replaced_[each->column.source];
  };
  if (remains(column)) return column;
  for (const Expr& equal : facts_.EqualTo(column)) {
    if (remains(equal)) return equal;
  }
  missing_ = column;
  return nullptr;
}

Expr Translator::TranslateArguments(const Expr& expr) {
  Exprs args = expr->args;
  const Use use = expr->op >= Op::kIsNull ? Use::kCompared : Use::kWhole;
  return TranslateAll(args, use) ? WithArgs(expr, std::move(args)) : nullptr;
}

}  // namespace mirrorlake::rewrite

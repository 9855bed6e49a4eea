#include "spark/expressions.h"

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "base/text.h"
#include "spark/values.h"

namespace mirrorlake::spark {
namespace {

using namespace algebra;

/// A double holds every whole number of so many digits.
constexpr int kExactDigits = 15;

/// The kind of a value as a letter: whole up to 64 bits, exact otherwise, floating, text, date, or anything else.
char LetterOf(const Expr& value) {
  switch (value->type->kind) {
    case TypeKind::kExact: return value->type->name.starts_with("DECIMAL") || value->type->bytes > 8 ? 'e' : 'i';
    case TypeKind::kFloat: return 'f';
    case TypeKind::kText: return 't';
    case TypeKind::kDate: return 'd';
    default: return 'x';
  }
}

bool IsTime(const Expr& value) {
  const TypeKind kind = value->type->kind;
  return kind == TypeKind::kDate || kind == TypeKind::kTimestamp || kind == TypeKind::kTimestampTz;
}

/// By name and the letters of the arguments, which are `{0}` on.
const std::map<std::string, std::string>& Functions() {
  static const std::map<std::string, std::string> kFunctions = [] {
    // Beyond these letters, Java changes case by other rules, as it does for ß.
    const std::string simple = R"(IF({0} RLIKE '[^\\x00-\\xB4\\xB6-\\xDE\\xE0-\\u012F\\u0400-\\u045F]', )"
                               "raise_error('Spark would change the case of this text in another way'), {0})";
    const std::string like = R"({0} LIKE replace({1}, '\\', '\\\\'))";
    std::map<std::string, std::string> all = {{"/ ff", "IF({1} = 0, {0} * power({1}, -1), {0} / {1})"},
                                              {"// ii", "{0} DIV nullif({1}, 0)"},
                                              {"% ii", "{0} % nullif({1}, 0)"},
                                              {"round e", "round({0})"},
                                              {"round i", "{0}"},
                                              {"floor e", "floor({0})"},
                                              {"ceil e", "ceil({0})"},
                                              {"+ di", "date_add({0}, CAST({1} AS INT))"},
                                              {"- di", "date_sub({0}, CAST({1} AS INT))"},
                                              {"- dd", "datediff({0}, {1})"},
                                              {"upper t", "upper(" + simple + ")"},
                                              {"lower t", "lower(" + simple + ")"},
                                              {"length t", "length({0})"},
                                              {"|| tt", "concat({0}, {1})"},
                                              {"~~ tt", like},
                                              {"!~~ tt", "NOT (" + like + ")"},
                                              {"starts_with tt", "startswith({0}, {1})"},
                                              {"ends_with tt", "endswith({0}, {1})"},
                                              {"suffix tt", "endswith({0}, {1})"},
                                              {"contains tt", "contains({0}, {1})"},
                                              {"replace ttt", "replace({0}, {1}, {2})"}};
    for (const char letter : {'i', 'e', 'f'}) {
      for (const char symbol : {'+', '-', '*'})
        all[std::format("{0} {1}{1}", symbol, letter)] = std::format("{{0}} {} {{1}}", symbol);
      all[std::format("- {}", letter)] = "negative({0})";
      all[std::format("abs {}", letter)] = "abs({0})";
    }
    return all;
  }();
  return kFunctions;
}

/// By DuckDB's name for it, a part of the time `{0}`.
const std::map<std::string, std::string> kTimeParts = {
    {"year", "year({0})"},          {"quarter", "quarter({0})"},
    {"month", "month({0})"},        {"day", "day({0})"},
    {"hour", "hour({0})"},          {"minute", "minute({0})"},
    {"week", "weekofyear({0})"},    {"dayofweek", "dayofweek({0}) - 1"},
    {"isodow", "weekday({0}) + 1"}, {"dayofyear", "dayofyear({0})"},
    {"dow", "dayofweek({0}) - 1"},  {"doy", "dayofyear({0})"}};

std::string Filled(const std::string& pattern, std::vector<std::string> args) {
  args.resize(3);
  return std::vformat(pattern, std::make_format_args(args[0], args[1], args[2]));
}

std::string As(const std::string& value, const Expr& like) {
  return std::format("CAST({} AS {})", value, TypeSql(*like->type));
}

std::string PrintConstant(const Expr& constant) {
  if (constant->is_null) return As("NULL", constant);
  if (constant->value) return As(ValueSql(*constant->type, *constant->value), constant);
  if (constant->type->kind != TypeKind::kFloat) Refuse("the value " + constant->name);
  return As(Literal(constant->name.ends_with("nan") ? "NaN" : constant->name), constant);
}

/// DuckDB divides while the digits fit a double. Beyond that it converts the whole and the fraction apart.
std::string ExactToDouble(const std::string& value, const Type& type) {
  if (type.digits + type.scale <= kExactDigits || (type.scale == 0 && type.bytes <= 8))
    return std::format("CAST({} AS DOUBLE)", value);
  if (type.scale > kExactDigits) Refuse(std::format("a cast from {} to DOUBLE", type.name));
  return std::format(
      "CASE WHEN abs({0}) >= 9007199254740992 THEN raise_error('Spark would round this number in another way') WHEN "
      "abs({0}) <= {1} THEN CAST({0} AS DOUBLE) ELSE CAST({0} - {0} % 1 AS DOUBLE) + CAST({0} % 1 AS DOUBLE) END",
      value, ValueSql(type, Int128{1} << 53U));
}

}  // namespace

std::string ExpressionPrinter::Print(const Expr& expr) const {
  if (std::optional<std::string> input = inputs_(expr)) return *std::move(input);
  std::string text;
  switch (expr->op) {
    case Op::kConstant: return PrintConstant(expr);
    case Op::kCall: text = As(PrintCall(expr), expr); break;
    case Op::kCast: text = As(PrintCast(expr), expr); break;
    case Op::kAggregate: text = As(PrintAggregate(expr), expr); break;
    default: text = std::format("({})", PrintOperator(expr));
  }
  // Some forms repeat their arguments, so nesting them multiplies the text.
  constexpr std::size_t kLongest = 4 << 20;
  if (text.size() > kLongest) Refuse("an expression that takes more than 4 MB in its SQL");
  return text;
}

std::string ExpressionPrinter::List(std::span<const Expr> args, std::string_view separator) const {
  return Join(args, separator, [&](const Expr& arg) { return Print(arg); });
}

std::string ExpressionPrinter::PrintOperator(const Expr& expr) const {
  const std::span<const Expr> args = expr->args;
  switch (expr->op) {
    case Op::kGrouping: Refuse("GROUPING");
    case Op::kNot: return "NOT " + Print(args[0]);
    case Op::kIsNull: return Print(args[0]) + " IS NULL";
    case Op::kIsNotNull: return Print(args[0]) + " IS NOT NULL";
    case Op::kIn: return std::format("{} IN ({})", Print(args[0]), List(args.subspan(1), ", "));
    case Op::kCase: {
      std::string text = "CASE";
      for (std::size_t i = 0; i + 1 < args.size(); i += 2) text += " WHEN " + List(args.subspan(i, 2), " THEN ");
      return std::format("{} ELSE {} END", text, Print(args.back()));
    }
    default: return args.empty() ? std::format("{}", expr->op == Op::kAnd) : List(args, InfixOf(expr->op));
  }
}

std::string ExpressionPrinter::PrintCall(const Expr& call) const {
  const std::string& name = call->name;
  const std::span<const Expr> args = call->args;
  if (std::optional<std::string> of_time = PrintTimeCall(call)) return *std::move(of_time);
  const std::string letters = Join(args, "", [](const Expr& arg) { return std::string(1, LetterOf(arg)); });
  const auto is_own_type = [&](const Expr& arg) { return arg->type->name == call->type->name; };
  const bool is_uniform = !args.empty() && std::ranges::all_of(args, is_own_type);
  if (is_uniform && (name == "coalesce" || name == "greatest" || name == "least"))
    return args.size() == 1 ? Print(args[0]) : std::format("{}({})", name, List(args, ", "));
  if (is_uniform && letters[0] == 't' && name == "concat") return std::format("concat_ws('', {})", List(args, ", "));
  if (is_uniform && letters[0] == 't' && name == "concat_ws") return std::format("concat_ws({})", List(args, ", "));
  const auto is_from = [](Int128 least) { return [least](const Expr& arg) { return arg->value >= Scalar(least); }; };
  if ((name == "substring" || name == "substr") && letters.starts_with("ti") &&
      std::ranges::all_of(args.subspan(1), is_from(1)))
    return std::format("substring({})", List(args, ", "));
  if (name == "round" && letters == "ei" && is_from(0)(args[1]))
    return std::format("round({}, {})", Print(args[0]),
                       std::min<Int128>(std::get<Int128>(*args[1]->value), args[0]->type->scale));
  const auto known = Functions().find(std::format("{} {}", name, letters));
  if (known == Functions().end())
    Refuse(std::format("the function {}({})", name, Join(args, ", ", [](const Expr& arg) { return arg->type->name; })));
  std::vector<std::string> printed;
  for (const Expr& arg : args) printed.push_back(LetterOf(arg) == 'd' ? As(LocalTime(arg), arg) : Print(arg));
  return Filled(known->second, std::move(printed));
}

std::optional<std::string> ExpressionPrinter::PrintTimeCall(const Expr& call) const {
  static const std::set<std::string> kUnits = {"year", "quarter", "month", "week", "day", "hour", "minute"};
  const Exprs& args = call->args;
  if (args.empty() || !IsTime(args.back())) return std::nullopt;
  const bool has_unit = args.size() == 2 && args[0]->type->kind == TypeKind::kText && args[0]->value;
  const std::string unit = has_unit ? Lowercase(std::get<std::string>(*args[0]->value)) : "";
  if (call->name == "date_trunc" && kUnits.contains(unit))
    return FromLocalTime(std::format("date_trunc('{}', {})", unit, LocalTime(args[1])), call);
  const auto part = kTimeParts.find(call->name == "date_part" || args.size() > 1 ? unit : call->name);
  if (part == kTimeParts.end() || (args.size() > 1 && call->name != "date_part")) return std::nullopt;
  return Filled(part->second, {LocalTime(args.back())});
}

std::string ExpressionPrinter::LocalTime(const Expr& time) const {
  // DuckDB has infinities, and ICU another calendar before 1583.
  std::string checked = std::format(
      "IF(CAST({0} AS DATE) NOT BETWEEN DATE '{1}-01-02' AND DATE '9999-12-30', raise_error('Spark computes only with "
      "times from {1} to 9999'), CAST({0} AS TIMESTAMP_NTZ))",
      Print(time), time->type->kind == TypeKind::kTimestampTz ? "1583" : "0001");
  if (time->type->kind != TypeKind::kTimestampTz) return checked;
  return std::format("convert_timezone('UTC', {}, {})", TextSql(time_zone_), checked);
}

std::string ExpressionPrinter::FromLocalTime(const std::string& time, const Expr& result) const {
  if (result->type->kind == TypeKind::kTimestampTz && time_zone_ != "UTC" && time_zone_ != "Etc/UTC")
    Refuse(std::format("{} to a TIMESTAMPTZ in the time zone {}, but only in UTC", result->name, time_zone_));
  return time;
}

std::string ExpressionPrinter::PrintCast(const Expr& cast) const {
  const Expr& value = cast->args[0];
  const Type& from = *value->type;
  const Type& to = *cast->type;
  if (cast->name == "CAST") {
    if (from.name == to.name) return Print(value);
    if (IsTime(value) && IsTime(cast)) return FromLocalTime(LocalTime(value), cast);
    // Spark would cut the fraction off a whole number.
    if (from.kind == TypeKind::kExact && to.kind == TypeKind::kExact)
      return from.scale > to.scale ? std::format("round({}, {})", Print(value), to.scale) : Print(value);
    if (from.kind == TypeKind::kExact && to.name == "DOUBLE") return ExactToDouble(Print(value), from);
    if ((LetterOf(value) == 'i' && to.name == "FLOAT") || (from.name == "FLOAT" && to.name == "DOUBLE") ||
        (from.kind == TypeKind::kBoolean && LetterOf(cast) == 'i'))
      return Print(value);
    if (to.name == "VARCHAR" && (from.kind == TypeKind::kBoolean || from.digits > 0)) return Print(value);
    if (to.name == "VARCHAR" && IsTime(value) && from.kind != TypeKind::kTimestampTz)
      return As(LocalTime(value), value);
  }
  Refuse(std::format("{} from {} to {}", cast->name, from.name, to.name));
}

std::string ExpressionPrinter::PrintAggregate(const Expr& aggregate) const {
  static const std::set<std::string> kOfAny = {"count", "min", "max", "bool_and", "bool_or"};
  static const std::set<std::string> kOfFloats = {"sum",      "avg",    "var_pop",     "var_samp",
                                                  "variance", "stddev", "stddev_samp", "stddev_pop"};
  const std::string& name = aggregate->name;
  const std::span<const Expr> args = std::span(aggregate->args).subspan(1);
  const bool sums_exactly = name == "sum" && args[0]->type->kind == TypeKind::kExact;
  const bool agrees = sums_exactly || kOfAny.contains(name) || (kOfFloats.contains(name) && LetterOf(args[0]) == 'f');
  if (args.size() > 1 || !agrees)
    Refuse(std::format("the aggregate {}{}", name, name == "avg" ? " of exact numbers, but only as a result" : ""));
  std::string value = args.empty() ? "*" : Print(args[0]);
  // Spark's own sum has fewer digits.
  if (sums_exactly) value = As(value, aggregate);
  const Expr& filter = aggregate->args[0];
  return std::format("{}({}{}){}", name, aggregate->distinct ? "DISTINCT " : "", value,
                     Same(filter, True()) ? "" : std::format(" FILTER (WHERE {})", Print(filter)));
}

}  // namespace mirrorlake::spark

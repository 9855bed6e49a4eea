#include "advisor/family.h"

#include <algorithm>
#include <format>
#include <numeric>

#include "advisor/sql_text.h"
#include "base/text.h"

namespace mirrorlake::advisor {

Family::Family(Lab& lab, Table fact) : lab_(&lab) {
  std::string alias = NewAlias(fact);
  members_.push_back({std::move(fact), std::move(alias)});
}

std::string Family::NewAlias(const Table& table) {
  const std::string stem = Lowercase(table.content->name);
  std::string alias = stem;
  while (!aliases_.try_emplace(alias, 1).second) alias = std::format("{}_{}", stem, ++aliases_[stem]);
  return alias;
}

std::optional<std::size_t> Family::AddJoin(Table table, Exprs on) {
  const std::size_t position = next();
  std::vector<std::size_t> anywhere(position + 1);
  std::ranges::iota(anywhere, 0);
  anywhere.back() = Exists::kOuter;
  const Expr conditions = Predicate(Op::kAnd, std::move(on));
  const auto [known, is_new] =
      positions_.try_emplace(DigestOf(table.content->Key(), MoveToSources(conditions, anywhere)->digest));
  if (!is_new) return known->second;

  std::string alias = NewAlias(table);
  members_.push_back({std::move(table), std::move(alias)});
  const std::optional<std::string> text = Spell(conditions);
  Exprs key = Block{.outputs = {conditions}}.Columns();
  std::erase_if(key, [&](const Expr& column) { return column->column.source != position; });
  if (!text || !IsKey(position, key)) {
    members_.pop_back();
    return std::nullopt;
  }
  members_.back().sql = *text;
  members_.back().presence = Predicate(Op::kIsNotNull, {key.front()});
  return known->second = position;
}

bool Family::IsKey(std::size_t member, const Exprs& columns) {
  constexpr double kValuesTried = 50'000;
  const Table& table = members_[member].table;
  const auto sql = [&](const Expr& column) { return ColumnSql(column); };
  const std::string query = std::format(
      "SELECT 0::UINTEGER FROM {0} AS {1} WHERE hash({2}) % {3:.0f} = 0 AND {4} IS NOT NULL GROUP BY {2} HAVING "
      "count(*) > 1 "
      "LIMIT 1",
      table.sql_name, lab_->SqlName(members_[member].alias), Join(columns, ", ", sql),
      std::max(table.rows / kValuesTried, 1.0), Join(columns, " IS NOT NULL AND ", sql));
  return lab_->Run(query)[0].empty();
}

std::optional<std::size_t> Family::AddTest(const Digest& identity, const Exists& exists) {
  Digester digester;
  for (const Expr& column : exists.outer_columns) digester.Add(column->digest);
  const auto [known, is_new] = positions_.try_emplace(digester.Add(identity).Finish());
  if (!is_new) return known->second;

  std::vector<std::string> aliases;
  std::vector<std::string> tables;
  for (const Table& table : exists.tables) {
    aliases.push_back(lab_->SqlName(NewAlias(table)));
    tables.push_back(std::format("{} AS {}", table.sql_name, aliases.back()));
  }
  const auto column_sql = [&](const Expr& column) {
    const auto [source, key] = column->column;
    return source == Exists::kOuter ? ColumnSql(exists.outer_columns[key])
                                    : std::format("{}.{}", aliases[source], lab_->SqlName(column->name));
  };
  const std::string conditions = ToSql(Predicate(Op::kAnd, exists.predicates), Spelling::kPlain, column_sql);
  std::string test = std::format("EXISTS (SELECT 1 FROM {} WHERE {})", Join(tables, ", "), conditions);
  if (!Bind(test, Call("outer", exists.outer_columns))) return std::nullopt;
  members_.push_back({.alias = "has_" + Lowercase(exists.tables[0].content->name), .sql = std::move(test)});
  return known->second = next() - 1;
}

std::string Family::ColumnSql(const Expr& column) const {
  const Member& member = members_[column->column.source];
  if (IsTest(column->column.source)) return member.sql;
  return std::format("{}.{}", lab_->SqlName(member.alias), lab_->SqlName(column->name));
}

Expr Family::Bind(const std::string& text, const Expr& like) {
  const Members read = algebra::SourcesOf({like});
  const std::string from = Join(read, ", ", [&](std::size_t member) {
    return std::format("{} AS {}", members_[member].table.sql_name, lab_->SqlName(members_[member].alias));
  });
  const std::optional<Block> bound = lab_->Bind(std::format("(SELECT {} AS value FROM {})", text, from), {});
  if (!bound) return nullptr;
  std::vector positions(read.begin(), read.end());
  positions.resize(std::max(positions.size(), bound->sources.size()), next());
  return MoveToSources(bound->outputs[0], positions);
}

std::optional<std::string> Family::Spell(const Expr& expr) {
  const auto column_sql = [&](const Expr& column) { return ColumnSql(column); };
  const Expr& subject = expr->op == Op::kNot ? expr->args[0] : expr;
  if (subject->op == Op::kColumn) return ToSql(expr, Spelling::kPlain, column_sql);
  if (std::ranges::any_of(algebra::SourcesOf({expr}), [&](std::size_t member) { return IsTest(member); }))
    return std::nullopt;
  for (const Spelling spelling : kSpellings) {
    std::string text = ToSql(expr, spelling, column_sql);
    if (const Expr bound = Bind(text, expr); bound && Same(bound, expr)) return text;
  }
  return std::nullopt;
}

const std::optional<std::string>& Family::SqlOf(const Expr& expr) {
  const auto [known, is_new] = texts_.try_emplace(expr->digest);
  if (is_new) known->second = Spell(expr);
  return known->second;
}

bool Family::CanStore(const Expr& expr) {
  constexpr int kRowsTried = 20'000;
  const std::optional<std::string>& text = SqlOf(expr);
  const Members read = algebra::SourcesOf({expr});
  if (!text || expr->op == Op::kColumn || read.size() > 1 || IsTest(*read.begin())) return text.has_value();
  const auto [known, is_new] = storable_.try_emplace(expr->digest);
  if (is_new) {
    const Member& member = members_[*read.begin()];
    const std::string failures =
        std::format("SELECT 0::UINTEGER FROM (FROM {} LIMIT {}) AS {} WHERE TRY(hash({})) IS NULL LIMIT 1",
                    member.table.sql_name, kRowsTried, lab_->SqlName(member.alias), *text);
    known->second = lab_->Run(failures)[0].empty();
  }
  return known->second;
}

Expr Family::Truncated(std::string_view unit, const Expr& time) {
  const std::string text = std::format("date_trunc({}, {})", Literal(unit), ColumnSql(time));
  const Expr floor = Bind(text, time);
  if (floor) texts_[floor->digest] = text;
  return floor;
}

std::string Family::JoinsSql(const Members& joined, const Members& inner) const {
  std::string clauses;
  for (const std::size_t position : joined) {
    const Member& member = members_[position];
    if (IsTest(position)) continue;
    clauses += std::format("\n{}JOIN {} AS {} ON {}", inner.contains(position) ? "" : "LEFT ", member.table.sql_name,
                           lab_->SqlName(member.alias), member.sql);
  }
  return clauses;
}

}  // namespace mirrorlake::advisor

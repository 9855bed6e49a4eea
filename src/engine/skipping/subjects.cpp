#include "engine/skipping/subjects.h"

#include <duckdb/planner/expression_iterator.hpp>
#include <nlohmann/json.hpp>

#include "engine/common/scalars.h"
#include "engine/common/serial.h"
#include "engine/expression/lower_expression.h"

namespace mirrorlake::engine {
namespace {

using nlohmann::json;

/// Says what each column of `subject` is in the table now. False if one is no longer what it was.
bool FindColumns(const LakeTable& table, Expression& subject, Scope& scope) {
  bool is_whole = true;
  const auto find = [&](const BoundColumnRefExpression& column) {
    const uint64_t key = column.binding.column_index;
    const iceberg::Field* field = table.iceberg().metadata().schema.Find(static_cast<FieldId>(key));
    is_whole &= field != nullptr;
    if (!is_whole) return;
    const LogicalType& type = table.types()[table.PositionOf(key)];
    // Widening keeps a column's values, though not those of a function of it.
    if (&column == &subject && HasScalars(type)) subject.return_type = type;
    is_whole &= ToAlgebra(column.return_type)->name == ToAlgebra(type)->name;
    scope[column.binding] = algebra::Column({.key = key}, ToAlgebra(type), field->name);
  };
  ExpressionIterator::VisitExpression<BoundColumnRefExpression>(subject, find);
  return is_whole;
}

/// A call that DuckDB reads back computes the same, but may have lost the collation of its type, or spell its bound
/// state in another way. Queries will have the original's, so those are kept beside it, outermost first.
void NoteCalls(const Expr& expr, json& notes) {
  if (expr->op == Op::kCall) notes.push_back({ToSerial(ToDuck(*expr->type)), expr->detail});
  for (const Expr& arg : expr->args) NoteCalls(arg, notes);
}

Expr RestoreCalls(const Expr& expr, const json& notes, std::size_t& next) {
  algebra::Node node = *expr;
  node.handle = nullptr;
  if (node.op == Op::kCall) {
    const json& note = notes.at(next++);
    node.type = ToAlgebra(FromSerial<LogicalType>(note.at(0)));
    node.detail = note.at(1);
  }
  for (Expr& arg : node.args) arg = RestoreCalls(arg, notes, next);
  return algebra::Make(std::move(node));
}

}  // namespace

std::optional<string> StoreSubject(ClientContext& context, const LakeTable& table, const Expr& subject) {
  const auto read_column = [](const Expr& part) -> unique_ptr<Expression> {
    if (part->op != Op::kColumn) return nullptr;
    return make_uniq<BoundColumnRefExpression>(ToDuck(*part->type), ColumnBinding(0, part->column.key));
  };
  try {
    json parts = json::array({ToSerial(*LowerExpression(context, subject, read_column))});
    NoteCalls(subject, parts);
    string stored = parts.dump();
    const Expr again = Subjects(context, table, {stored}).exprs().front();
    if (again && algebra::Same(again, subject)) return stored;
  } catch (const Exception&) {  // NOLINT(bugprone-empty-catch): not all of DuckDB's expressions serialize.
  }
  return std::nullopt;
}

Subjects::Subjects(ClientContext& context, const LakeTable& table, const std::vector<string>& stored)
    : exprs_(stored.size()), computations_(stored.size()), reads_time_zone_(stored.size()) {
  for (std::size_t i = 0; i < stored.size(); ++i) {
    try {
      Bind(context, table, i, stored[i]);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): DuckDB no longer has its function as it was.
    }
  }
}

void Subjects::Bind(ClientContext& context, const LakeTable& table, std::size_t subject, const string& stored) {
  const json parts = json::parse(stored);
  unique_ptr<Expression> bound = FromSerial<Expression>(parts.at(0), &context);
  Scope scope;
  if (!FindColumns(table, *bound, scope)) return;
  ExpressionLifter lifter(context, Lifetime::kAnchor);
  std::size_t first_note = 1;
  const Expr lifted = RestoreCalls(lifter.Lift(*bound, scope), parts, first_note);
  if (lifted->unstable || lifter.reads_date()) return;
  const auto by_position = [&](BoundColumnRefExpression& column, unique_ptr<Expression>& place) {
    place = make_uniq<BoundReferenceExpression>(column.return_type, table.PositionOf(column.binding.column_index));
  };
  ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(bound, by_position);
  exprs_[subject] = lifted;
  computations_[subject] = std::move(bound);
  reads_time_zone_[subject] = lifter.reads_time_zone();
}

std::vector<Digest> Subjects::Meanings(const ValueSettings& settings) const {
  std::vector<Digest> meanings(exprs_.size());
  for (std::size_t i = 0; i < exprs_.size(); ++i) {
    if (!exprs_[i]) continue;
    if (exprs_[i]->op == Op::kColumn) {
      meanings[i] = DigestOf(exprs_[i]->column);
      continue;
    }
    Digester digester;
    AddValueSettings(settings, reads_time_zone_[i], digester);
    meanings[i] = digester.Add(exprs_[i]->digest).Add(std::string_view(DuckDB::LibraryVersion())).Finish();
  }
  return meanings;
}

}  // namespace mirrorlake::engine

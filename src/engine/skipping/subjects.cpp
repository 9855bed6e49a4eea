#include "engine/skipping/subjects.h"

#include <duckdb/planner/expression_iterator.hpp>

#include "engine/common/serial.h"
#include "engine/expression/lower_expression.h"
#include "engine/expression/value_settings.h"

namespace mirrorlake::engine {
namespace {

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
    if (&column == &subject) subject.return_type = type;
    is_whole &= ToAlgebra(column.return_type)->name == ToAlgebra(type)->name;
    scope[column.binding] = algebra::Column({.key = key}, ToAlgebra(type), field->name);
  };
  ExpressionIterator::VisitExpression<BoundColumnRefExpression>(subject, find);
  return is_whole;
}

}  // namespace

std::optional<string> StoreSubject(ClientContext& context, const LakeTable& table, const Expr& subject) {
  const auto read_column = [](const Expr& part) -> unique_ptr<Expression> {
    if (part->op != Op::kColumn) return nullptr;
    return make_uniq<BoundColumnRefExpression>(ToDuck(*part->type), ColumnBinding(0, part->column.key));
  };
  try {
    string stored = ToSerial(*LowerExpression(context, subject, read_column));
    const Expr again = Subjects(context, table, {stored}).exprs().front();
    if (again && algebra::Same(again, subject)) return stored;
  } catch (const Exception&) {  // NOLINT(bugprone-empty-catch): not all of DuckDB's expressions serialize.
  }
  return std::nullopt;
}

Subjects::Subjects(ClientContext& context, const LakeTable& table, const std::vector<string>& stored)
    : exprs_(stored.size()), computations_(stored.size()), reads_time_zone_(stored.size()) {
  for (std::size_t i = 0; i < stored.size(); ++i) {
    unique_ptr<Expression> bound;
    try {
      bound = FromSerial<Expression>(stored[i], &context);
    } catch (const Exception&) {
      continue;  // Its function is gone from DuckDB.
    }
    Scope scope;
    if (!FindColumns(table, *bound, scope)) continue;
    ExpressionLifter lifter(context, Lifetime::kAnchor);
    const Expr lifted = lifter.Lift(*bound, scope);
    if (lifted->unstable || lifter.reads_date()) continue;
    exprs_[i] = lifted;
    reads_time_zone_[i] = lifter.reads_time_zone();
    ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(bound, [&](BoundColumnRefExpression& column,
                                                                                    unique_ptr<Expression>& place) {
      place = make_uniq<BoundReferenceExpression>(column.return_type, table.PositionOf(column.binding.column_index));
    });
    computations_[i] = std::move(bound);
  }
}

std::vector<Digest> Subjects::Meanings(ClientContext& context) const {
  std::map<bool, Digest> environments;
  std::vector<Digest> meanings(exprs_.size());
  for (std::size_t i = 0; i < exprs_.size(); ++i) {
    if (!exprs_[i]) continue;
    if (exprs_[i]->op == Op::kColumn) {
      meanings[i] = DigestOf(exprs_[i]->column);
      continue;
    }
    const auto [environment, is_new] = environments.try_emplace(reads_time_zone_[i]);
    if (is_new) {
      Digester digester;
      AddValueSettings(context, reads_time_zone_[i], digester);
      environment->second = digester.Add(std::string_view(DuckDB::LibraryVersion())).Finish();
    }
    meanings[i] = DigestOf(exprs_[i]->digest, environment->second);
  }
  return meanings;
}

}  // namespace mirrorlake::engine

#include "engine/accelerate/external_check.h"

#include "base/text.h"

namespace mirrorlake::engine {

void CheckColumns(const Anchor& view, const catalog::Content& view_content, const LakeTable& table,
                  const catalog::Content& table_content) {
  for (idx_t i = 0; i < view.names().size(); ++i) {
    const string& name = view.names()[i];
    const std::optional<idx_t> position = table.PositionNamed(name);
    if (!position)
      Fail(ErrorKind::kInvalid, "{} lacks the column {} of {}", table_content.FullName(), name,
           view_content.FullName());
    const algebra::Type& expected = *view.block().outputs[i]->type;
    if (ToAlgebra(table.types()[*position])->name == expected.name) continue;
    Fail(ErrorKind::kInvalid, "Column {} is {} in {}, but {} in {}; the types and their collations must be the same",
         name, table.types()[*position].ToString(), table_content.FullName(), ToDuck(expected).ToString(),
         view_content.FullName());
  }
}

string FirstDifferenceQuery(const Anchor& view, const catalog::Content& view_content,
                            const catalog::Content& table_content) {
  std::vector<string> exact = {"true"};
  std::vector<string> rounded;
  for (idx_t i = 0; i < view.names().size(); ++i) {
    const Expr& output = view.block().outputs[i];
    const string name = QuoteName(view.names()[i]);
    if (output->has_aggregate && output->type->kind == algebra::TypeKind::kFloat) {
      rounded.push_back(name);
    } else {
      // As bytes, so that neither a collation nor the sign of a zero hides a difference.
      const bool compares_whole = output->type->equal_means_same && output->type->kind != algebra::TypeKind::kText;
      exact.push_back(compares_whole ? name : std::format("encode(CAST({} AS VARCHAR))", name));
    }
  }
  std::vector<string> columns;
  std::vector<string> differences;
  for (const std::vector<string>* values : {&exact, &rounded}) {
    for (const string& value : *values) {
      differences.push_back(std::format("v.c{0} IS DISTINCT FROM t.c{0}", columns.size()));
      if (values == &rounded) {
        differences.back() +=
            std::format(" AND NOT coalesce(isfinite(v.c{0}) AND abs(v.c{0} - t.c{0}) <= 1e-9 * abs(v.c{0}), false)",
                        columns.size());
      }
      columns.push_back(std::format("{} AS c{}", value, columns.size()));
    }
  }
  const auto sorted = [&](const catalog::Content& dataset) {
    return std::format("(SELECT {}, row({})::VARCHAR AS shown FROM {} ORDER BY ALL)", Join(columns, ", "),
                       Join(view.names(), ", ", QuoteName), QualifiedName(dataset));
  };
  return std::format("SELECT v.shown, t.shown FROM {} v POSITIONAL JOIN {} t WHERE {} LIMIT 1", sorted(view_content),
                     sorted(table_content), Join(differences, " OR "));
}

}  // namespace mirrorlake::engine

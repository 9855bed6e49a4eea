#include "engine/accelerate/join_analysis.h"

#include <duckdb/planner/operator/logical_cross_product.hpp>

#include "base/text.h"
#include "engine/plan/lower_block.h"
#include "rewrite/signature.h"

namespace mirrorlake::engine {
namespace {

using algebra::Aggregate;
using algebra::Block;
using Plan = unique_ptr<LogicalOperator>;

/// A block that is already lowered, as a source of another.
struct Stage {
  Stage(Binder& binder, const Block& block, Plan& parts, std::size_t position)
      : plan(LowerBlock(binder, block, parts)) {
    handle.op = plan.get();
    const vector<ColumnBinding> bindings = plan->GetColumnBindings();
    for (idx_t i = 0; i < bindings.size(); ++i) {
      handle.bindings[i] = bindings[i];
      columns.push_back(algebra::Column({position, i}, ToAlgebra(plan->expressions[i]->return_type), ""));
    }
  }

  algebra::Source Source() const { return {.handle = &handle}; }

  Plan plan;
  SourceHandle handle;
  Exprs columns;
};

Expr Text(const char* text) { return algebra::Constant(ToAlgebra(LogicalType::VARCHAR), std::string(text)); }
Expr AsText(const Expr& value) { return algebra::Cast(value, ToAlgebra(LogicalType::VARCHAR)); }
Expr Number(Int128 number) { return algebra::Constant(algebra::BigintType(), number); }
Expr CountRows() { return Aggregate("count", {}, algebra::True(), algebra::BigintType()); }

void GroupBy(const Exprs& keys, Block& block) {
  block.grouping = algebra::Grouping{.keys = keys};
  for (std::size_t i = 0; i < keys.size(); ++i) block.outputs.push_back(algebra::GroupKey(i, keys[i]));
}

/// Renumbers a block that has only these of the definition's sources.
void KeepSources(const Block& definition, const std::vector<std::size_t>& kept, Block& block) {
  std::vector<std::size_t> positions(definition.sources.size());
  for (const std::size_t source : kept) {
    positions[source] = block.sources.size();
    block.sources.push_back(definition.sources[source]);
  }
  block.sources[0].left_join_on.reset();
  block.ForEachExpr([&](Expr& expr) { expr = algebra::MoveToSources(expr, positions); });
}

/// SELECT keys, count(*) FROM all that comes before the join GROUP BY keys.
Block RowsByKey(const Block& definition, const rewrite::Star& star, std::size_t source, Exprs keys) {
  std::vector<std::size_t> context = {star.order.front()};
  std::ranges::remove_copy(star.arms[source].context, std::back_inserter(context), star.order.front());
  Block block;
  for (const std::size_t each : context)
    std::ranges::copy(star.arms[each].conditions, std::back_inserter(block.predicates));
  for (const Expr& key : Exprs(keys)) {
    if (!key->type->equal_means_same) keys.push_back(AsText(key));
  }
  GroupBy(keys, block);
  block.outputs.push_back(CountRows());
  KeepSources(definition, context, block);
  return block;
}

/// The counts and the examples, from rows of keys, how many rows have them, and how many partners they have.
Block Summary(const Stage& matches, std::size_t key_count) {
  const Expr& rows = matches.columns[matches.columns.size() - 2];
  const Expr is_orphan = algebra::Predicate(Op::kEqual, {matches.columns.back(), Number(0)});
  const Expr is_repeated = algebra::Predicate(Op::kLess, {Number(1), matches.columns.back()});
  Exprs parts = {Text(", ")};
  for (std::size_t i = 0; i < key_count; ++i) {
    parts.push_back(algebra::Call("coalesce", {AsText(matches.columns[i]), Text("NULL")}, parts[0]->type));
  }
  const Expr key = key_count == 0 ? Text("") : algebra::Call("concat_ws", parts);
  return {
      .sources = {matches.Source()},
      .grouping = algebra::Grouping(),
      .outputs = {Aggregate("sum", {rows}), Aggregate("sum", {rows}, is_orphan), Aggregate("sum", {rows}, is_repeated),
                  Aggregate("min", {key}, is_orphan), Aggregate("min", {key}, is_repeated)}};
}

}  // namespace

catalog::Signature SignatureOf(const Block& definition) {
  const auto uniqueness = [&](const algebra::ColumnRef& column) {
    const ScanTarget* target = SourceHandle::Of(definition.sources[column.source]).target;
    // A subquery that is joined is most often grouped by the key.
    if (target == nullptr) return 1.0;
    const auto statistics = target->table->Statistics(target->table->PositionOf(column.key));
    const auto rows = static_cast<double>(target->table->iceberg().rows());
    // Between two keys, the one of the larger table is taken for the fact's.
    if (!statistics) return 0.0;
    return ((static_cast<double>(statistics->GetDistinctCount()) + 1) / (rows + 1)) - (std::log2(rows + 1) / 16);
  };
  const std::size_t fact = rewrite::ChooseFact(definition, uniqueness);
  const rewrite::ColumnBits offered = rewrite::ColumnsOffered(definition, fact);
  const auto is_subquery = [](const algebra::Source& source) { return SourceHandle::Of(source).target == nullptr; };
  return {fact, definition.sources[fact].identity, offered.all, offered.per_row,
          std::ranges::any_of(definition.sources, is_subquery)};
}

Plan PlanJoinCount(Anchor& anchor, const rewrite::Star& star, std::size_t source) {
  const Block& definition = anchor.block();
  const Exprs conditions = definition.sources[source].left_join_on.value_or(star.arms[source].conditions);
  Exprs keys;
  Block partners;
  for (const Expr& column : Block{.predicates = conditions}.Columns())
    (column->column.source == source ? partners.outputs : keys).push_back(column);
  const Exprs partner_columns = partners.outputs;
  partners.outputs.push_back(algebra::True());
  KeepSources(definition, {source}, partners);
  Stage right(anchor.binder(), partners, anchor.plan(), 1);
  Stage left(anchor.binder(), RowsByKey(definition, star, source, keys), anchor.plan(), 0);

  Block joined{.sources = {left.Source(), right.Source()}};
  joined.sources[1].left_join_on = {
      algebra::Substitute(algebra::Predicate(Op::kAnd, conditions), [&](const Expr& part) -> Expr {
        if (part->op != Op::kColumn) return nullptr;
        const bool is_partner = part->column.source == source;
        const Exprs& list = is_partner ? partner_columns : keys;
        const auto position = std::ranges::find(list, part->digest, &algebra::Node::digest) - list.begin();
        return (is_partner ? right : left).columns[static_cast<std::size_t>(position)];
      })};
  GroupBy(left.columns, joined);
  joined.outputs.push_back(Aggregate("count", {right.columns.back()}));
  Plan both = make_uniq<LogicalCrossProduct>(std::move(left.plan), std::move(right.plan));
  Stage matches(anchor.binder(), joined, both, 0);
  Plan plan = LowerBlock(anchor.binder(), Summary(matches, keys.size()), matches.plan);
  plan->ResolveOperatorTypes();
  return plan;
}

void ReadJoinCount(MaterializedQueryResult& result, catalog::JoinCount& count) {
  const auto number = [&](idx_t column) {
    return result.GetValue(column, 0).IsNull() ? 0 : result.GetValue(column, 0).GetValue<int64_t>();
  };
  const auto example = [&](idx_t column) {
    constexpr std::size_t kLongest = 100;
    return result.GetValue(column, 0).IsNull()
               ? ""
               : string(FirstCodePoints(result.GetValue(column, 0).ToString(), kLongest));
  };
  std::tie(count.rows, count.unmatched_rows, count.duplicated_rows) = std::tuple(number(0), number(1), number(2));
  std::tie(count.unmatched_key, count.duplicated_key) = std::tuple(example(3), example(4));
}

}  // namespace mirrorlake::engine

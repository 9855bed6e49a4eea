#include "algebra/compose.h"

#include <algorithm>

namespace mirrorlake::algebra {

Block Union(std::vector<Block> parts) {
  Block block;
  for (std::size_t i = 0; i < parts.front().outputs.size(); ++i) {
    const TypePtr& type = parts.front().outputs[i]->type;
    const auto agrees = [&](const Block& part) { return part.outputs[i]->type->name == type->name; };
    block.outputs.push_back(Column({.key = i}, std::ranges::all_of(parts, agrees) ? type : nullptr, ""));
  }
  block.sources.emplace_back().parts = std::make_shared<const std::vector<Block>>(std::move(parts));
  return block;
}

Block Unnested(Block block) {
  Block unnested = Union({std::move(block)});
  unnested.sources[0].is_unnested = true;
  unnested.outputs.back() = Column(unnested.outputs.back()->column, nullptr, "");
  return unnested;
}

Block Repeated(Block block) {
  block.outputs.back() = Call("range", {block.outputs.back()});
  Block repeated = Unnested(std::move(block));
  repeated.outputs.pop_back();
  return repeated;
}

Exprs AddSource(Block& block, Block other) {
  const bool is_bare = other.sources.size() == 1 && other.predicates.empty() && !other.grouping;
  if (!is_bare) other = Union({std::move(other)});
  for (Expr& output : other.outputs) output = MoveToSources(output, {block.sources.size()});
  block.sources.push_back(std::move(other.sources[0]));
  return other.outputs;
}

void KeepSources(const Block& whole, const std::vector<std::size_t>& kept, Block& block) {
  std::vector<std::size_t> positions(whole.sources.size());
  for (const std::size_t source : kept) {
    positions[source] = block.sources.size();
    block.sources.push_back(whole.sources[source]);
  }
  block.sources[0].left_join_on.reset();
  block.ForEachExpr([&](Expr& expr) { expr = MoveToSources(expr, positions); });
}

void GroupBy(const Exprs& keys, Block& block) {
  block.grouping = Grouping{.keys = keys};
  for (std::size_t i = 0; i < keys.size(); ++i) block.outputs.push_back(GroupKey(i, keys[i]));
}

void GroupExactlyBy(const Exprs& keys, Block& block, Evaluator& evaluator) {
  GroupBy(keys, block);
  for (const Expr& key : keys) {
    if (!key->type->equal_means_same) block.grouping->keys.push_back(Cast(key, evaluator.TextType()));
  }
}

Expr Number(Int128 number) { return Constant(BigintType(), number); }
Expr IsPositive(const Expr& number) { return Predicate(Op::kLess, {Number(0), number}); }
Expr Negated(const Expr& number) { return Call("-", {number}, number->type); }
Expr And(const Expr& left, const Expr& right) { return Predicate(Op::kAnd, {left, right}); }

Expr ZeroIfNone(const Expr& count) { return Call("coalesce", {Cast(count, BigintType()), Number(0)}, BigintType()); }
Expr SumOfCounts(const Expr& counts, const Expr& filter) { return ZeroIfNone(Aggregate("sum", {counts}, filter)); }

Expr IfElse(const Expr& condition, const Expr& then, const Expr& otherwise) {
  if (Same(condition, True())) return then;
  return Make({.op = Op::kCase, .type = then->type, .args = {condition, then, otherwise}});
}

Expr Where(const Expr& aggregate, const Expr& condition) {
  Exprs args = aggregate->args;
  args[0] = And(args[0], condition);
  return WithArgs(aggregate, std::move(args));
}

}  // namespace mirrorlake::algebra

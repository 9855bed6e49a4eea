#pragma once

#include "algebra/block.h"

/// Blocks that are made of other blocks.
namespace mirrorlake::algebra {

/// All columns of all rows of the parts. A column whose type differs between them takes the widest.
Block Union(std::vector<Block> parts);
/// The block's rows, each once for every item of the list in its last column, with the item in the list's place.
Block Unnested(Block block);
/// The block's rows but for their last column, each as many times as that says.
Block Repeated(Block block);

/// Joins `other`'s rows to the block's, on no condition yet. Returns its outputs.
Exprs AddSource(Block& block, Block other);
/// Makes the block one that has only these of `whole`'s sources.
void KeepSources(const Block& whole, const std::vector<std::size_t>& kept, Block& block);

/// Groups the block, and adds the keys to its outputs.
void GroupBy(const Exprs& keys, Block& block);
/// Likewise, but values that are equal and can be told apart, as 0.0 and -0.0 can, stay apart.
void GroupExactlyBy(const Exprs& keys, Block& block, Evaluator& evaluator);

Expr Number(Int128 number);
Expr IsPositive(const Expr& number);
Expr Negated(const Expr& number);
Expr And(const Expr& left, const Expr& right);
/// The sum of BIGINTs, which is 0 if there are none.
Expr SumOfCounts(const Expr& counts, const Expr& filter = True());
/// As a BIGINT.
Expr ZeroIfNone(const Expr& count);
Expr IfElse(const Expr& condition, const Expr& then, const Expr& otherwise);
/// The aggregate over just those of its rows that meet the condition.
Expr Where(const Expr& aggregate, const Expr& condition);

}  // namespace mirrorlake::algebra

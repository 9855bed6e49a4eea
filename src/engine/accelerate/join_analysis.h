#pragma once

#include "engine/accelerate/anchor.h"
#include "rewrite/star.h"

namespace mirrorlake::engine {

/// Also chooses the fact table, by the tables' sketches.
catalog::Signature SignatureOf(const algebra::Block& definition);

/// A query that counts how many partners the rows that reach one join find there. It is made of the anchor's parts.
unique_ptr<LogicalOperator> PlanJoinCount(Anchor& anchor, const rewrite::Star& star, std::size_t source);

/// From the one row of that query.
void ReadJoinCount(MaterializedQueryResult& result, catalog::JoinCount& count);

}  // namespace mirrorlake::engine

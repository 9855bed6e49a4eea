#pragma once

#include "engine/accelerate/anchor.h"
#include "engine/study.h"
#include "engine/write/write_layout.h"

namespace mirrorlake::engine {

/// The query whose rows a new table will hold. A statement counts for the table if it could be answered from them.
struct Origin {
  std::unique_ptr<Anchor> anchor;
  std::optional<std::vector<catalog::JoinCount>> joins;  ///< If they were not counted, each keeps every row once.
};

/// Of a CREATE TABLE AS. It has no anchor if the query does not bind once the table is there, or then reads that.
Origin OriginOf(ClientContext& context, const string& create, const LakeTable& table);

/// Binds the study's statements, never running one, and collects the filters that reach `table`, which need have no
/// rows yet. Fails with the study's summary if there are none, unless it is optional: then the result is null.
std::shared_ptr<const Lesson> ReadWorkload(ClientContext& context, Study& study, const TablePtr& table, Origin origin);

}  // namespace mirrorlake::engine

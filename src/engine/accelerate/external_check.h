#pragma once

#include "engine/accelerate/anchor.h"

namespace mirrorlake::engine {

/// Fails unless the table has each of the view's columns, by name, with the same type. It may have others too.
void CheckColumns(const Anchor& view, const catalog::Content& view_content, const LakeTable& table,
                  const catalog::Content& table_content);

/// A query for the first row, if any, at which the sorted rows of the two differ: the view's and the table's, as text.
/// Floating-point aggregates may differ by rounding, as they do between two runs of the view.
string FirstDifferenceQuery(const Anchor& view, const catalog::Content& view_content,
                            const catalog::Content& table_content);

}  // namespace mirrorlake::engine

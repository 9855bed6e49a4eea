#pragma once

#include "engine/common/duck.h"
#include "engine/scan/codes.h"

namespace mirrorlake::engine {

// DuckDB's own copy goes row by row, through selections that it builds for each level of a nested type.

void CopyNulls(const ValidityMask& from, RowSpan rows, Vector& to, idx_t at = 0);

/// From a flat vector of a type that is not nested, to the valid rows of another from `at` on. Of a long text it copies
/// only the pointer.
void CopyRows(const Vector& from, RowSpan rows, Vector& to, idx_t at = 0);

/// From any vector, to the valid rows of a flat one from `at` on, which then owns its texts.
void AppendRows(Vector& from, idx_t count, Vector& to, idx_t at);

}  // namespace mirrorlake::engine

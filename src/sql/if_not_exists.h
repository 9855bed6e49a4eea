#pragma once

#include "base/error.h"
#include "sql/cursor.h"
#include "sql/statement.h"

namespace mirrorlake::sql {

/// `so_far` tells whether OR REPLACE came before.
inline OnExisting ParseIfNotExists(Cursor& cursor, OnExisting so_far) {
  if (!cursor.Accept("IF NOT EXISTS")) return so_far;
  if (so_far == OnExisting::kReplace) Fail(ErrorKind::kInvalid, "OR REPLACE and IF NOT EXISTS cannot be used together");
  return OnExisting::kKeep;
}

}  // namespace mirrorlake::sql

#pragma once

#include "iceberg/deletes.h"

/// Three-way merges of a table's versions. Changes that do not commute are a `kConflict`, whose message is the cause.
namespace mirrorlake::iceberg {

/// Two versions that both come from `base`.
struct Fork {
  const Table& base;
  const Table& ours;
  const Table& theirs;
};

/// Our metadata, with the changes that they made to columns and properties. The statistics are still ours.
TableMetadata MergeMetadata(const Fork& fork);

/// What our files need to also have the rows that they added, and to lack those that they deleted.
FileChanges MergeFiles(const Fork& fork, DeleteFiles& deletes);

}  // namespace mirrorlake::iceberg

#pragma once

#include "iceberg/deletes.h"

/// Iceberg's paths are absolute. We find the files of a table that was moved, but other engines need their new paths.
namespace mirrorlake::iceberg {

/// Whether its manifests name a folder where it was before it was moved.
bool HasOldPaths(const Table& table);

/// A compaction that copies no rows: each data file succeeds itself under the path that it has now. Delete files hold
/// their data file's path, so they are written anew.
FileChanges Relocation(const Table& table, DeleteFiles& deletes);

/// Writes, outside the table's history, a snapshot of the same id and rows that names the files where they are now.
Snapshot Relist(const Table& table, DeleteFiles& deletes, StagedFiles& staged);

}  // namespace mirrorlake::iceberg

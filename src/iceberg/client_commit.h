#pragma once

#include <optional>

#include "iceberg/table_metadata.h"

/// Our tables as the clients of an Iceberg REST catalog see and change them. JSON of another shape than the protocol's
/// is thrown as its library does.
namespace mirrorlake::iceberg {

/// Without our own properties.
nlohmann::json ForClients(const TableMetadata& table);

/// From the body of a call that creates a table, with field ids of our own. It has no uuid or location yet.
TableMetadata TableAskedFor(const nlohmann::json& request);

/// Throws `kConflict` unless each holds. `table` is null if there is none.
void CheckRequirements(const TableMetadata* table, const nlohmann::json& requirements);

struct ClientCommit {
  TableMetadata next;               ///< Still with the old snapshots.
  std::vector<Snapshot> snapshots;  ///< Each has the rows that follow those of the one before.
};

/// `table` is null if the updates create it. What our tables cannot hold is refused by name.
ClientCommit Interpret(const TableMetadata* table, const nlohmann::json& updates);

}  // namespace mirrorlake::iceberg

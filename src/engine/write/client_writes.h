#pragma once

#include "engine/table/lake_table.h"
#include "iceberg/client_commit.h"

namespace mirrorlake::engine {

/// Writes the version of a table that a client of the Iceberg REST catalog asks for, once its files have been checked.
TablePtr Admit(ClientContext& context, TablePtr table, iceberg::ClientCommit commit, StagedFiles& staged,
               Claims& claims);

}  // namespace mirrorlake::engine

#pragma once

#include <duckdb/parser/parsed_data/alter_info.hpp>

#include "engine/catalog/lake_transaction.h"

namespace mirrorlake::engine {

/// Carries out ALTER TABLE or ALTER VIEW on a content of the reference in use.
void AlterDataset(ClientContext& context, const catalog::Content& dataset, AlterInfo& info);

}  // namespace mirrorlake::engine

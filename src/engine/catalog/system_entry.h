#pragma once

#include "engine/common/duck.h"
#include "engine/system_table.h"

namespace mirrorlake::engine {

std::shared_ptr<CatalogEntry> MakeSystemEntry(SchemaCatalogEntry& schema, const SystemTable& table,
                                              const string& reference);

[[noreturn]] void RefuseSystemChange(const string& table);

const TableFunction& SystemScan();
TableFunction SystemFunction(const SystemTable& table);

}  // namespace mirrorlake::engine

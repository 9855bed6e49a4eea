// The part of `Session` that looks after sources.

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>

#include "base/text.h"
#include "catalog/sources.h"
#include "engine/catalog/lake_catalog.h"
#include "engine/catalog/lake_transaction.h"
#include "engine/session_parts.h"
#include "engine/source/prober.h"
#include "engine/source/source_transaction.h"

namespace mirrorlake::engine {

void Session::NoticeSources() {
  if (!parts_->context.transaction.IsAutoCommit()) SourceTransaction::Of(parts_->context).files.clear();
  const std::shared_ptr<const catalog::Sources::All> sources = parts_->lake.catalog().sources().List();
  const bool is_first = !parts_->noticed_sources;
  if (std::exchange(parts_->noticed_sources, sources) == sources || (is_first && sources->empty())) return;
  ++parts_->state->generation;
  std::erase_if(parts_->state->source_references, [&](const auto& chosen) { return !sources->contains(chosen.first); });
  WithOurErrors([&] {
    parts_->context.interrupted = false;
    RevokeS3(*parts_->context.db, [&](const string& source) { return !sources->contains(source); });
    Prober prober(parts_->context);
    for (const auto& attached : DatabaseManager::Get(parts_->context).GetDatabases()) {
      const string& name = attached->GetName();
      if (attached->GetCatalog().GetCatalogType() == kStorageType && name != kCatalogName && !sources->contains(name))
        prober.Query("DETACH DATABASE IF EXISTS " + QuoteName(name));
    }
    for (const auto& [name, source] : *sources)
      prober.Query(std::format("ATTACH IF NOT EXISTS '' AS {} (TYPE {})", QuoteName(name), kStorageType));
  });
}

bool Session::IsAttached(const std::string& name) {
  const auto attached = DatabaseManager::Get(parts_->context).GetDatabase(name);
  return attached && attached->GetCatalog().GetCatalogType() != kStorageType;
}

void Session::UseInSource(const std::string& reference) {
  if (std::exchange(parts_->state->source_references[catalog::SourceOfReference(reference)], reference) != reference)
    ++parts_->state->generation;
}

std::vector<catalog::TableName> Session::ListTables(const catalog::Source& source, const catalog::Version& version) {
  std::string reference = catalog::SourceReference(source.name, source.Option("branch", catalog::kMainBranch));
  if (!version.source.empty()) reference = Resolve(version).reference.name;
  std::vector<catalog::TableName> tables;
  // One that is only being tried leaves no keys behind.
  const Pin revoke(nullptr, [&](void*) {
    RevokeS3(*parts_->context.db, [&](const string& owner) { return version.source.empty() && owner == source.name; });
  });
  parts_->Inspect([&] { tables = parts_->lake.sources().List(parts_->context, source, reference); });
  return tables;
}

std::vector<catalog::TableName> Session::ListSystemTables() const {
  std::vector<catalog::TableName> tables;
  for (const SystemTable& table : parts_->lake.system_tables()) {
    if (!table.is_function) tables.push_back({"sys", table.name});
  }
  return tables;
}

}  // namespace mirrorlake::engine

#include "engine/catalog/open_lake.h"

namespace mirrorlake::engine {
namespace {

/// Dropped tables are never asked for again, so the cache starts afresh when it has grown this large.
constexpr std::size_t kTablesRemembered = 4096;

}  // namespace

TablePtr OpenLake::Table(const std::string& metadata_file) {
  const Path path = root_ / metadata_file;
  {
    const std::scoped_lock lock(mutex_);
    const auto known = tables_.find(path.parent_path());
    if (known != tables_.end() && known->second->iceberg().metadata_file() == path) return known->second;
  }
  TablePtr table = std::make_shared<LakeTable>(iceberg::Table::Open(LocalFileSystem(), path));
  Remember(table);
  return table;
}

std::string OpenLake::Remember(const TablePtr& table) {
  const Path& path = table->iceberg().metadata_file();
  const std::scoped_lock lock(mutex_);
  if (tables_.size() >= kTablesRemembered) tables_.clear();
  tables_[path.parent_path()] = table;
  return path.lexically_relative(root_);
}

}  // namespace mirrorlake::engine

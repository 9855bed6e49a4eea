#pragma once

#include "catalog/catalog.h"
#include "engine/source/file_set.h"
#include "engine/source/remote_files.h"
#include "engine/table/lake_table.h"

namespace mirrorlake::engine {

/// Opens the tables that lie outside the lake, for all sessions. Thread-safe.
class OpenSources {
 public:
  OpenSources(catalog::Catalog& catalog, const Storage& storage) : catalog_(catalog), files_(storage) {}

  AnyFileSystem& files() { return files_; }

  /// As the session's transaction sees it. Null if its source has no such table.
  TablePtr Table(ClientContext& context, const catalog::Content& table);
  /// Likewise. `list` is called if the transaction has not seen the files yet. Null if it finds none.
  TablePtr Files(ClientContext& context, const FileSet& set, const std::function<Listing()>& list);
  /// `uri` is as for `iceberg::Table::OpenForeign`, and `stamp` tells apart files that have been at the same place.
  TablePtr Iceberg(const string& uri, uint64_t stamp = 0);

  /// It asks the source, so it also proves that it can be reached.
  std::vector<catalog::TableName> List(ClientContext& context, const catalog::Source& source, const string& reference);

 private:
  TablePtr Open(ClientContext& context, const catalog::Source& source, const catalog::Content& table);
  TablePtr Listed(ClientContext& context, const FileSet& set, const Listing& listing);
  /// The table that was last opened for this subject, if that was at this version.
  TablePtr Remembered(const string& subject, const Digest& version,
                      const std::function<TablePtr(const TablePtr& last)>& open);

  catalog::Catalog& catalog_;
  AnyFileSystem files_;
  std::mutex mutex_;
  std::map<string, std::pair<Digest, TablePtr>> last_;
};

}  // namespace mirrorlake::engine

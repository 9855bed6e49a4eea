#pragma once

#include <map>

#include "engine/source/listing.h"

namespace mirrorlake::engine {

using ReaderOptions = std::map<string, Value>;

/// As arguments that follow the first.
string ToSql(const ReaderOptions& options);
string ToSql(const Listing& files);

/// Files that are read as one table, and what the user has said about how.
struct FileSet {
  string reader;  ///< read_csv, read_json or read_parquet.
  vector<string> patterns;
  ReaderOptions options;
  /// The columns of a table that they are loaded into. The files' other columns are left out.
  child_list_t<LogicalType> target;
  string settings;  ///< Whatever else decides the rows.

  bool IsCsv() const { return reader == "read_csv"; }
  /// Empty if it is not given.
  string Option(const string& name) const;
  ReaderOptions OptionsAmong(const std::set<string>& names) const;
  /// The same for two sets only if they mean the same.
  string Subject() const;
};

std::string_view WithoutCompression(std::string_view name);
/// The reader for a file's extension, whatever compression follows that. Empty if there is none.
string ReaderFor(const string& path);

}  // namespace mirrorlake::engine

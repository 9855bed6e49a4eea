#pragma once

#include "engine/source/file_set.h"
#include "engine/source/prober.h"

namespace mirrorlake::engine {

/// What a ragged file is read with, beside its dialect's options.
inline constexpr const char* kRaggedOptions = ", null_padding := true, strict_mode := false, parallel := false";

/// How DuckDB's reader is to cut a file into fields, with nothing left for it to guess.
struct CsvDialect {
  string options;  ///< As arguments that follow the first.
  std::vector<string> names;
  string delimiter;
  string quote;
  string escape;
  int64_t skip = 0;
  bool has_header = true;
  bool ends_unnamed = false;  ///< The header's last field is blank.
  /// Its lines differ in their ends or their number of fields. The reader is then lenient; see `CheckFields`.
  bool is_ragged = false;
  bool has_spaced_fields = false;

  /// All that a line without a value can hold.
  string Blanks() const { return " \t\r" + delimiter + quote; }
  bool operator==(const CsvDialect&) const = default;
};

/// A file's text, which may be compressed.
unique_ptr<FileHandle> OpenText(ClientContext& context, const string& path);
string HeadOf(ClientContext& context, const string& path, std::size_t bytes);
/// Empty if it is very long.
string FirstLineOf(ClientContext& context, const string& path);
/// From the first value of the last line that has one. Empty if that line is very long, or ends a field in quotes.
string LastRowOf(ClientContext& context, const string& path, const CsvDialect& dialect);

/// DuckDB's sniffer would take a title for the header, a ragged file for one column, # for a comment, and an apostrophe
/// for a quote. Sets `starts_with_header` if any file with the same first line has the same dialect.
CsvDialect SniffCsv(Prober& prober, const FileSet& set, const string& path, const string& first_line,
                    bool& starts_with_header);

/// A field of the reader's with `nullstr` applied. The reader must not do that, or a row of such marks would seem
/// blank.
string CellOf(const FileSet& set, const string& column);

}  // namespace mirrorlake::engine

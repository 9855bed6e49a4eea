#pragma once

#include "iceberg/deletes.h"

/// A *guest* is a file that another engine has written into the folder of one of our tables. Its data files stay where
/// they are. Its manifests and delete files are only read once, and we write our own.
namespace mirrorlake::iceberg {

/// Of the file that lists a commit's guests. Once it is claimed, they are the lake's to remove.
inline constexpr std::string_view kReceiptExtension = ".guests";
std::vector<Path> GuestsIn(FileSystem& files, const Path& receipt);

/// A commit claims its receipt and its new data files in the catalog, each for good. Caches and deltas know a file by
/// its name, so no name may come back with other contents.
std::string ClaimOn(const Path& file, const Path& table_folder);

/// A snapshot that a client has made for a table. It reads nothing outside that table's folder.
class ClientSnapshot {
 public:
  /// `metadata` has the columns that the table is about to get.
  ClientSnapshot(const Table& table, TableMetadata metadata, const Snapshot& snapshot);

  /// For reading its files.
  const Table::Ptr& view() const { return view_; }
  /// What gives the table the same rows. `theirs` reads the view's files, and `ours` the table's.
  FileChanges Changes(DeleteFiles& theirs, DeleteFiles& ours) const;
  void WriteReceipt(StagedFiles& staged, const FileChanges& changes, Claims& claims) const;

 private:
  DataFile Admitted(const DataFile& file) const;

  const Table& table_;
  std::unique_ptr<FileSystem> confined_;
  Table::Ptr view_;
};

}  // namespace mirrorlake::iceberg

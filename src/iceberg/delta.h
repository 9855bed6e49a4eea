#pragma once

#include "iceberg/table.h"

namespace mirrorlake::iceberg {

/// The files that `after` has and `before` lacks. It reads only the manifests that they do not share.
Files FilesAdded(const Table& before, const Table& after);

/// Some rows of one data file, which are gained or lost.
struct Slice {
  const DataFile* file = nullptr;
  bool is_lost = false;
  Files only;    ///< Delete files. If there are any, the slice has no rows but those that they list.
  Files except;  ///< Delete files, whose rows it lacks.

  std::int64_t MostRows() const;
};

/// Rows that count for or against a table. A row may be there several times, on both sides. Immutable.
class Delta {
 public:
  /// What turns the rows of one version of a table into those of any other, be it later, earlier or of another branch.
  /// It steps over the compactions of our own tables. Throws if it needs a file that is gone.
  static Delta Between(const Table::Ptr& before, const Table::Ptr& after);
  /// The rows of some data files, all gained.
  static Delta Of(const Table::Ptr& table, const Files& files);
  /// The rows that the table had before this delta. They need no file but its own and the table's.
  Delta Undone() const;

  const std::vector<Slice>& slices() const { return slices_; }
  /// Upper bounds.
  std::int64_t lost_rows() const { return lost_rows_; }
  std::int64_t rows() const { return gained_rows_ + lost_rows_; }
  /// Whether the table has each of these rows now, so that its statistics hold for them.
  bool is_within_table() const { return is_within_table_; }

  /// False if the table is quicker to read anew, or the files take too much room to keep for this alone.
  bool IsWorthKeeping() const;
  /// Those that it takes to work it out again, and to read it.
  std::vector<Path> FilesNeeded() const;

 private:
  explicit Delta(Table::Ptr table) : table_(std::move(table)) {}

  void Add(Slice slice);
  void AddDifference(const Table::Ptr& before, const Table::Ptr& after);
  /// It compares all files, as a delete file may be for any of them.
  void AddForeignDifference(const Table::Ptr& before, const Table::Ptr& after);

  Table::Ptr table_;
  std::vector<Table::Ptr> versions_;  ///< Those that were compared. Slices point into their manifests.
  std::vector<Slice> slices_;
  std::int64_t gained_rows_ = 0;
  std::int64_t lost_rows_ = 0;
  bool is_within_table_ = true;
};

}  // namespace mirrorlake::iceberg

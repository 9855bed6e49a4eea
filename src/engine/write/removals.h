#pragma once

#include "engine/table/lake_table.h"

namespace mirrorlake::engine {

/// The rows that one statement deletes from a table, as a bit for each row of the files that it touches.
class Removals {
 public:
  explicit Removals(TablePtr table) : table_(std::move(table)) {}

  /// Notes the ids at these `rows` of a vector, and leaves in `rows` only those that are new. Thread-safe.
  void Add(Vector& row_ids, idx_t size, std::vector<sel_t>& rows);
  void AddAll();

  int64_t count() const { return count_; }
  /// Writes the delete files.
  void Write(ClientContext& context, StagedFiles& staged, iceberg::FileChanges& changes) const;

 private:
  struct File {
    iceberg::PlacedFile place;
    std::vector<uint64_t> bits;
  };

  File& FileOf(int64_t row_id);

  TablePtr table_;
  std::mutex mutex_;
  std::map<int64_t, File> files_;  ///< By the id after their last row's.
  int64_t count_ = 0;
  bool is_all_ = false;
};

}  // namespace mirrorlake::engine

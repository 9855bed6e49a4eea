#pragma once

#include "engine/skipping/table_layout.h"
#include "layout/learning.h"

namespace mirrorlake::engine {

/// What a workload asks of a table, from which a write learns a new layout.
struct Lesson {
  layout::Options options;
  std::vector<layout::Logged> log;
  std::vector<layout::Subject> subjects;
  std::vector<string> stored_subjects;
  /// Called if the rows are too few to fill two blocks, so that there was nothing to partition.
  std::function<void()> on_few_rows;
};

/// The learned layout that one write follows. Its operators share it.
struct WriteLayout {
  WriteLayout(ClientContext& context, const LakeTable& table, const std::vector<string>& stored_subjects,
              std::size_t block_rows);
  /// The one that a lesson will give, or else the table's own. Null if there is neither.
  static std::shared_ptr<WriteLayout> For(ClientContext& context, const LakeTable& table, const Lesson* lesson);

  layout::Meaning Meaning() const { return {stored->id, meanings}; }

  Subjects subjects;
  std::vector<Digest> meanings;
  std::size_t most_block_rows = 0;  ///< Known from the start.
  /// One that the write learns itself is set before the first row is routed, with the name of its file.
  std::shared_ptr<const StoredLayout> stored;
  string new_file;
};

/// Between a row's own columns and the keys of its partition, a routed row has these.
enum RouteColumn : uint8_t { kCellsColumn, kPlaceColumn, kRankColumn, kRouteColumns };

}  // namespace mirrorlake::engine

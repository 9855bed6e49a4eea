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
};

/// The learned layout that one write follows. Its operators share it.
struct WriteLayout {
  WriteLayout(ClientContext& context, const LakeTable& table, const std::vector<string>& stored_subjects)
      : subjects(context, table, stored_subjects), meanings(subjects.Meanings(context)) {}

  Subjects subjects;
  std::vector<Digest> meanings;
  std::size_t most_block_rows = 0;  ///< Known from the start.
  /// One that the write learns itself is set before the first row is routed, with the name of its file.
  std::shared_ptr<const StoredLayout> stored;
  string new_file;

  layout::Meaning Meaning() const { return {stored->id, meanings}; }
};

/// Between a row's own columns and the keys of its partition, a routed row has these.
enum RouteColumn : uint8_t { kCellsColumn, kPlaceColumn, kRankColumn, kRouteColumns };

}  // namespace mirrorlake::engine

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
  WriteLayout(ClientContext& context, const LakeTable& table, const Lesson& lesson);
  WriteLayout(ClientContext& context, const LakeTable& table, std::shared_ptr<const TableLayout> current);
  /// The table's own. Null if it has none that can be read.
  static std::shared_ptr<WriteLayout> Following(ClientContext& context, const LakeTable& table);

  layout::Meaning Meaning() const { return {stored->id, meanings}; }
  /// Whether a file lacks bits that it would get by being written again under the table's own layout.
  bool WouldRenew(ClientContext& context, const LakeTable& table, const iceberg::DataFile& file) const;

  Subjects subjects;
  std::vector<Digest> meanings;
  std::size_t most_block_rows = 0;  ///< Known from the start.
  /// One that the write learns itself is set before the first row is routed, with the name of its file.
  std::shared_ptr<const StoredLayout> stored;
  string new_file;
  std::shared_ptr<const TableLayout> followed;
};

/// Between a row's own columns and the keys of its partition, a routed row has these.
enum RouteColumn : uint8_t { kCellsColumn, kPlaceColumn, kRankColumn, kRouteColumns };

}  // namespace mirrorlake::engine

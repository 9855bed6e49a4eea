#pragma once

#include <duckdb/common/string_map_set.hpp>

#include "engine/skipping/subject_values.h"
#include "layout/scale.h"

namespace mirrorlake::engine {

/// Finds the cells of a table's rows, on one thread.
class CellFinder {
 public:
  /// The subjects and the scales must outlive this object.
  CellFinder(ClientContext& context, const Subjects& subjects, std::span<const layout::Scale> scales);

  /// Sees each subject's values, if they can be computed.
  using Visit = std::function<void(std::size_t, Vector&)>;
  /// Writes each row's cells, `width` after those of the row before.
  void Find(DataChunk& rows, layout::Cell* cells, std::size_t width, const Visit& visit = nullptr);

 private:
  /// A scale's bounds, in the form that is quickest to compare with its subject's values.
  struct Bounds {
    std::vector<int64_t> integers;
    std::vector<double> reals;
    std::vector<string_t> texts;
    string_map_t<std::size_t> texts_up_to;  ///< Most values of a subject that has few are bounds themselves.
  };

  void FindOne(std::size_t subject, Vector& values, idx_t count, layout::Cell* cells, std::size_t width) const;

  SubjectValues values_;
  std::span<const layout::Scale> scales_;
  std::vector<Bounds> bounds_;
};

}  // namespace mirrorlake::engine

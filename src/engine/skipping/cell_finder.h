#pragma once

#include "engine/skipping/subject_values.h"
#include "layout/scale.h"

namespace mirrorlake::engine {

/// Finds the cells of a table's rows, on one thread.
class CellFinder {
 public:
  /// The subjects and the scales must outlive this object.
  CellFinder(ClientContext& context, const Subjects& subjects, std::span<const layout::Scale> scales);

  /// Writes each row's cells, `width` after those of the row before.
  void Find(DataChunk& rows, layout::Cell* cells, std::size_t width);
  /// Numbers that order the rows much as the subject's values do.
  void Rank(DataChunk& rows, std::size_t subject, int64_t* ranks);

 private:
  /// A scale's bounds, in the form that is quickest to compare with its subject's values.
  struct Bounds {
    std::vector<int64_t> integers;
    std::vector<double> reals;
    std::vector<string_t> texts;
  };

  void FindOne(std::size_t subject, Vector& values, idx_t count, layout::Cell* cells, std::size_t width) const;

  SubjectValues values_;
  std::span<const layout::Scale> scales_;
  std::vector<Bounds> bounds_;
};

}  // namespace mirrorlake::engine

#pragma once

#include <duckdb/common/types/hyperloglog.hpp>

#include <optional>

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// What the optimizer wants to know of a column and Iceberg's manifests do not tell. Sketches of parts add up,
/// and deleted rows stay in them.
class ColumnSketch {
 public:
  /// Nothing if the text is not a sketch.
  static std::optional<ColumnSketch> FromText(const string& text);
  string ToText() const;

  void Add(Vector& values, idx_t count);
  void Add(const ColumnSketch& other);
  /// As `Add`, for a sketch of mostly the same rows.
  void Cover(const ColumnSketch& other);

  idx_t DistinctValues() const { return distinct_.Count(); }
  uint32_t longest_text() const { return longest_text_; }
  bool is_ascii() const { return is_ascii_; }
  double MeanTextBytes() const {
    return rows_ == 0 ? 0 : static_cast<double>(text_bytes_) / static_cast<double>(rows_);
  }

 private:
  void AddTexts(const UnifiedVectorFormat& texts, idx_t count);

  int64_t rows_ = 0;
  int64_t text_bytes_ = 0;
  uint32_t longest_text_ = 0;
  bool is_ascii_ = true;
  HyperLogLog distinct_;
};

}  // namespace mirrorlake::engine

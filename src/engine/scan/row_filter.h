#pragma once

#include "engine/scan/block_column.h"
#include "engine/scan/column_filter.h"
#include "engine/scan/row_selection.h"
#include "layout/pruning.h"

namespace mirrorlake::engine {

/// Applies one column's filters to the blocks that one thread scans, in three steps from the cheapest to the dearest.
/// A scan takes all its filters through one step before it starts the next.
class RowFilter {
 public:
  RowFilter(ClientContext& context, const ColumnFilter& filter);

  idx_t position() const { return filter_.position; }
  /// False if no row of the block needs a test.
  bool StartBlock(const iceberg::Type& stored, const iceberg::ColumnMetrics& metrics, int64_t rows);

  void TestRanges(const BlockColumn& column, RowSelection& selection);
  void TestCodes(const BlockColumn& column, RowSelection& selection);
  void TestValues(const BlockColumn& column, RowSelection& selection);

 private:
  /// A Bloom filter that is dropped once it proves to reject little.
  struct Bloom {
    const BFTableFilter* filter;
    unique_ptr<BFTableFilterState> state;
    idx_t tested = 0;
    idx_t passed = 0;
  };

  bool IsPending(idx_t part, const BlockColumn& column) const;
  /// Lists in `passing` those of the `count` values in `chunk_` that pass, and returns their number.
  idx_t Evaluate(idx_t part, SelectionVector& passing, idx_t count);
  void TestDictionary(const BlockColumn& column);
  void ApplyBloom(Bloom& bloom, const BlockColumn& column, RowSelection& selection);
  template <class Test>
  void TestChunks(const BlockColumn& column, RowSelection& selection, const Test& test);

  ClientContext& context_;
  const ColumnFilter& filter_;
  std::vector<unique_ptr<ExpressionExecutor>> executors_;
  std::vector<Bloom> blooms_;
  DataChunk chunk_;

  // For the current block.
  algebra::ValueSet values_;
  bool is_in_values_ = false;  ///< All rows that are left have one of `values_`.
  std::vector<std::pair<uint32_t, uint32_t>> code_ranges_;
  std::vector<uint8_t> passing_codes_;
};

}  // namespace mirrorlake::engine

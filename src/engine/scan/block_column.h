#pragma once

#include "engine/common/duck.h"
#include "engine/common/object_cache.h"
#include "engine/scan/codes.h"

namespace mirrorlake::engine {

/// One column of one block, decoded into the form that is quickest to filter and to hand out. Immutable.
class BlockColumn final : public ObjectCacheEntry {
 public:
  enum class Form : uint8_t {
    kPacked,      ///< Integers of any kind as `base + code`. NULL, if there is any, is the largest code.
    kDictionary,  ///< Texts as positions in a dictionary.
    kFields,      ///< A struct as a column for each of its fields that was asked for.
    kLists,       ///< Where each list lies in one column of all their items.
    kFlat,
  };

  /// Takes a flat vector that owns its strings, and packs it if it can. Of a struct it keeps the fields that `wanted`
  /// names, or all if it names none; the others come out as NULL.
  BlockColumn(Vector values, idx_t rows, const ColumnIndex& wanted = ColumnIndex(0));
  BlockColumn(Vector& dictionary, const std::vector<uint32_t>& positions);

  /// Makes `out`, which is flat and has room, hold these rows. It may share this column's memory.
  void Gather(RowSpan rows, Vector& out) const;

  Form form() const { return form_; }
  idx_t rows() const { return rows_; }
  const Vector& flat() const { return *flat_; }
  const Codes& codes() const { return codes_; }
  Int128 base() const { return base_; }
  bool has_null_code() const { return has_null_code_; }
  const Vector& dictionary() const { return dictionary_->data; }

  static string ObjectType() { return "mirrorlake_column"; }
  string GetObjectType() override { return ObjectType(); }
  optional_idx GetEstimatedCacheMemory() const override { return bytes_; }

 private:
  void SplitFields(Vector& values, idx_t rows, const ColumnIndex& wanted);
  void SplitLists(Vector& values, idx_t rows);
  bool TryPack(Vector& values, idx_t rows);
  void GatherPacked(RowSpan rows, Vector& out) const;
  void GatherFields(RowSpan rows, Vector& out) const;
  void GatherLists(RowSpan rows, Vector& out) const;
  void GatherFlat(RowSpan rows, Vector& out) const;
  /// Shares no vector, as DuckDB changes the parts of nested ones in place.
  void GatherOwn(RowSpan rows, Vector& out) const;

  Form form_ = Form::kFlat;
  idx_t rows_;
  Codes codes_;
  Int128 base_ = 0;
  bool has_null_code_ = false;
  buffer_ptr<VectorChildBuffer> dictionary_;
  unique_ptr<Vector> flat_;
  std::vector<std::unique_ptr<BlockColumn>> parts_;   ///< The fields, or the items.
  std::vector<std::pair<uint32_t, uint32_t>> lists_;  ///< The first item of each, and their number.
  ValidityMask nested_validity_;
  idx_t bytes_ = 0;
};

}  // namespace mirrorlake::engine

#pragma once

#include "engine/common/object_cache.h"
#include "engine/skipping/subjects.h"
#include "layout/block_bits.h"

namespace mirrorlake::engine {

/// A layout as its file has it.
struct StoredLayout {
  layout::Learned learned;
  Digest id;  ///< Of the file's name.
  std::size_t masks = layout::MaskCount(learned);
};

/// The learned layout of one version of a table. Immutable and thread-safe. Nothing here fails for a file that is
/// missing or damaged: without it, fewer blocks are skipped.
class TableLayout {
 public:
  /// Null if the table has none that can be read.
  static std::shared_ptr<const TableLayout> Of(ClientContext& context, const LakeTable& table);
  /// Takes out of the cache what it has for just this version, and for these files.
  static void Forget(ObjectCache& cache, const LakeTable& table, const iceberg::Files& files);

  TableLayout(ClientContext& context, const LakeTable& table, std::shared_ptr<const StoredLayout> stored);

  const std::shared_ptr<const StoredLayout>& stored() const { return stored_; }
  const layout::Learned& learned() const { return stored_->learned; }
  const Exprs& subjects() const { return subjects_.exprs(); }
  layout::Meaning MeaningIn(ClientContext& context) const {
    return {stored_->id, subjects_.Meanings(ValueSettingsOf(context))};
  }

  /// The table is source 0 of the predicates.
  layout::Filter FilterOf(const Exprs& predicates) const;
  /// Null if the file has none for this layout.
  std::shared_ptr<const layout::FileBits> BitsOf(ClientContext& context, const LakeTable& table,
                                                 const iceberg::DataFile& file) const;

  /// Whether the file would gain bits by being written again.
  bool LacksBits(ClientContext& context, const LakeTable& table, const iceberg::DataFile& file) const;

 private:
  std::shared_ptr<const StoredLayout> stored_;
  Subjects subjects_;  ///< Its computations are never run: they were bound by one session, and all share this.
  std::vector<Digest> written_meanings_;
};

}  // namespace mirrorlake::engine

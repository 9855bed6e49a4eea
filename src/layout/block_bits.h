#pragma once

#include "base/digest.h"
#include "layout/learned.h"

/// What each block holds, as computed from all of its rows. Skipping rests on this alone, under three rules:
///
/// 1. A block's bit for a cell or a feature is 0 only if no row of the block is in that cell, or has that feature.
/// 2. A row whose subject raised an error is in the unknown cell, which every filter and every feature admits.
/// 3. Bits count only under the layout that they were made for, and only while each subject means what it meant then.
namespace mirrorlake::layout {

/// One bit for each block of a file.
using BlockMask = Word;
inline constexpr std::size_t kBlocksPerFile = kWordBits;

/// What the bits of a file speak of.
struct Meaning {
  Digest layout;
  std::vector<Digest> subjects;
};

/// The contents of a data file's side file.
struct FileBits {
  std::string data_file;  ///< Its name.
  Meaning meaning;
  std::vector<std::uint32_t> block_rows;
  /// For each cell of each subject, which makes a set of its values, and then for each feature.
  std::vector<BlockMask> masks;

  /// Takes what `BlockSummarizer` gave for the file's next block.
  void Add(const std::vector<bool>& bits, std::size_t rows);
  std::int64_t RowsIn(BlockMask blocks) const;
  BlockMask AllBlocks() const { return block_rows.empty() ? 0 : ~BlockMask{0} >> (kBlocksPerFile - block_rows.size()); }

  std::string Encode() const;
  /// Throws `kCorrupt`, also for another version of the format.
  static FileBits Decode(std::string_view bytes);
};

/// In each file.
std::size_t MaskCount(const Learned& layout);

/// For one thread.
class BlockSummarizer {
 public:
  explicit BlockSummarizer(const Learned& layout);
  std::vector<bool> Summarize(std::span<const Cell* const> rows);

 private:
  std::vector<std::size_t> offsets_;
  std::size_t features_;
  FeatureBitmaps bitmaps_;
};

/// A filter, ready to be tried on the files of one layout.
class Probe {
 public:
  /// `meaning` is that of the filter's subjects, and must outlive this object.
  Probe(const Learned& layout, const Meaning& meaning, const Filter& filter);

  /// The blocks that may hold a row which passes. The file has the layout's number of masks.
  BlockMask Survivors(const FileBits& file) const;

 private:
  /// One of the masks must have a block's bit. It holds only if all of the subjects mean the same in the file.
  struct Test {
    Word subjects = 0;
    std::vector<std::uint32_t> masks;
  };

  const Meaning& meaning_;
  std::vector<std::vector<Test>> branches_;
};

/// The mean share of a table's `rows` that the bits leave to the layout's own queries. Not all files need have bits.
/// Nothing if there are no rows.
std::optional<double> ShareScanned(const Learned& layout, const Meaning& meaning,
                                   std::span<const std::shared_ptr<const FileBits>> files, std::int64_t rows);

}  // namespace mirrorlake::layout

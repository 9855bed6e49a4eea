#pragma once

#include "engine/scan/file_index.h"

namespace mirrorlake::engine {

/// Decodes columns of one file's blocks, on one thread.
class ColumnDecoder {
 public:
  ColumnDecoder(ClientContext& context, const FileIndex& file);
  ColumnDecoder(const ColumnDecoder&) = delete;
  ColumnDecoder& operator=(const ColumnDecoder&) = delete;
  ~ColumnDecoder();

  const string& path() const;
  /// `wanted` is a column of the table, which the file has, and `type` is the table's for it.
  shared_ptr<BlockColumn> Decode(const FileIndex& file, idx_t block, const ColumnIndex& wanted,
                                 const LogicalType& type);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Spells out which fields of a struct are wanted, if not all.
string PartsOf(const ColumnIndex& wanted);

}  // namespace mirrorlake::engine

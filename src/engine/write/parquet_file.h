#pragma once

#include "engine/write/block_encoder.h"

namespace mirrorlake::engine {

class ParquetSink;

/// One data file of one partition, as it is being written.
class ParquetFile {
 public:
  ParquetFile(ClientContext& context, const LakeTable& table, StagedFiles& staged, iceberg::Partition partition);
  ParquetFile(const ParquetFile&) = delete;
  ParquetFile& operator=(const ParquetFile&) = delete;
  ~ParquetFile();

  void Append(const EncodedBlock& block);
  /// Makes the file durable.
  iceberg::DataFile Finish();

  const iceberg::Partition& partition() const { return entry_.partition; }
  idx_t blocks() const;
  int64_t bytes() const;

 private:
  const LakeTable& table_;
  iceberg::DataFile entry_;
  std::unique_ptr<FileWriter> file_;
  std::unique_ptr<ParquetSink> sink_;
};

}  // namespace mirrorlake::engine

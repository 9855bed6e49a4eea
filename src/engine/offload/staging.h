#pragma once

#include <duckdb/main/client_context.hpp>

#include "base/staged_files.h"
#include "engine/common/duck.h"
#include "spark/connection.h"

namespace mirrorlake::engine {

/// A session on Spark, and a folder in the lake's storage for what it writes. Both end with this object.
class Staging {
 public:
  Staging(ClientContext& context, const string& engine);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  void Create(const spark::View& view) { connection_->Create(view); }
  /// Returns the files that have the query's rows, in their order.
  std::vector<Path> Run(const string& query);

 private:
  mirrorlake::FileSystem& files_;
  StagedFiles staged_;
  Path folder_;
  int queries_ = 0;
  std::unique_ptr<spark::Connection> connection_;
};

/// Reads one of those files from its start.
class StagedReader {
 public:
  StagedReader(ClientContext& context, const Path& file);
  StagedReader(const StagedReader&) = delete;
  StagedReader& operator=(const StagedReader&) = delete;
  ~StagedReader();

  idx_t rows() const;
  /// Casts the file's columns to the chunk's, which may be fewer. False at the end.
  bool Next(DataChunk& rows);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace mirrorlake::engine

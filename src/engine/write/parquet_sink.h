#pragma once

#include <parquet_writer.hpp>

#include "base/file_system.h"
#include "engine/table/lake_table.h"

namespace mirrorlake::engine {

enum class Dictionaries : uint8_t { kWhereTheyPay, kNever };

/// DuckDB's Parquet writer, set up for a table and writing to one of our files, or to none.
class ParquetSink final : private duckdb::FileSystem {
 public:
  ParquetSink(ClientContext& context, const LakeTable& table, FileWriter* file, Dictionaries dictionaries);

  ParquetWriter& writer() { return *writer_; }
  int64_t bytes() const { return static_cast<int64_t>(writer_->GetWriter().GetTotalWritten()); }
  idx_t row_groups() const;

  /// Passes on what DuckDB has buffered.
  void Flush() { writer_->GetWriter().Flush(); }
  /// Writes and flushes a row group, but leaves it out of the footer. The result's offsets count from its first byte.
  duckdb_parquet::RowGroup WriteUnlisted(PreparedRowGroup& prepared);
  /// Adds a row group that another sink wrote so.
  void Append(duckdb_parquet::RowGroup group, const string& bytes);
  /// Writes the footer, and returns the file's size.
  int64_t Finish();

 private:
  unique_ptr<FileHandle> OpenFile(const string& path, FileOpenFlags flags, optional_ptr<FileOpener> opener) override;
  using duckdb::FileSystem::Write;
  int64_t Write(FileHandle& handle, void* bytes, int64_t count) override;
  int64_t GetFileSize(FileHandle& /*handle*/) override { return bytes_; }
  string GetName() const override { return "LakeFile"; }

  FileWriter* file_;
  int64_t bytes_ = 0;
  std::unique_ptr<ParquetWriter> writer_;
};

}  // namespace mirrorlake::engine

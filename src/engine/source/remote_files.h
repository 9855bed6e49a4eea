#pragma once

#include "base/file_system.h"
#include "catalog/source.h"
#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// Loads DuckDB's httpfs, which comes with the product, unless that has been done.
void EnableRemoteFiles(DatabaseInstance& database);

/// Those of DuckDB's settings under which a request, with its retry, takes no longer.
std::map<string, Value> HttpSettingsFor(int64_t timeout_seconds);

/// Has what is under `place`, if that is on S3, reached with the source's endpoint and keys.
void GrantS3(ClientContext& context, const catalog::Source& source, const string& place);
void RevokeS3(DatabaseInstance& database, const std::function<bool(const string& source)>& is_gone);

/// Runs `work`, whose failure becomes an `Error` that names the file.
auto OnFile(const Path& path, const char* verb, const auto& work) {
  try {
    return work();
  } catch (const Exception& failure) {
    Fail(ErrorKind::kIo, "Cannot {} {}: {}", verb, path.string(), ErrorData(failure).RawMessage());
  }
}

std::unique_ptr<FileWriter> CreateRemote(duckdb::FileSystem& files, const Path& path);

/// The lake's files and those of foreign Iceberg tables, which may be local or on S3.
class AnyFileSystem final : public mirrorlake::FileSystem {
 public:
  explicit AnyFileSystem(const Storage& storage) : storage_(storage) {}

  /// It must outlive all use of remote files.
  void Use(DatabaseInstance& database) { database_ = &database; }

  string Read(const Path& path) override;
  std::unique_ptr<FileWriter> Create(const Path& path) override;
  void Remove(const Path& path) override;
  // These reach no source on S3.
  std::unique_ptr<FileReader> Open(const Path& path) override { return Nearby(path).Open(path); }
  bool IsGone(const Path& path) override { return !IsInRemoteSource(path) && Nearby(path).IsGone(path); }
  std::vector<Entry> List(const Path& folder) override { return Nearby(folder).List(folder); }

 private:
  bool IsInRemoteSource(const Path& path) const { return IsRemote(path.native()) && !IsWithin(path, storage_.root); }
  FileSystem& Nearby(const Path& path) const {
    return IsWithin(path, storage_.root) ? storage_.files : LocalFileSystem();
  }
  duckdb::FileSystem& Remote() const;

  const Storage& storage_;
  DatabaseInstance* database_ = nullptr;
};

}  // namespace mirrorlake::engine

#include "engine/storage_reader.h"

namespace mirrorlake::engine {
namespace {

struct StoredHandle final : FileHandle {
  StoredHandle(duckdb::FileSystem& owner, const string& name, std::unique_ptr<FileReader> opened)
      : FileHandle(owner, name, FileFlags::FILE_FLAGS_READ), file(std::move(opened)) {}
  void Close() override {}

  std::unique_ptr<FileReader> file;
  std::mutex mutex;
  int64_t position = 0;
};

class StoredFiles final : public duckdb::FileSystem {
 public:
  string GetName() const override { return "the lake's storage"; }
  bool CanSeek() override { return true; }
  bool OnDiskFile(FileHandle& /*handle*/) override { return false; }
  timestamp_t GetLastModifiedTime(FileHandle& /*handle*/) override { return timestamp_t::epoch(); }
  int64_t GetFileSize(FileHandle& handle) override { return handle.Cast<StoredHandle>().file->size(); }
  idx_t SeekPosition(FileHandle& handle) override { return static_cast<idx_t>(handle.Cast<StoredHandle>().position); }
  void Seek(FileHandle& handle, idx_t to) override { handle.Cast<StoredHandle>().position = static_cast<int64_t>(to); }

  void Read(FileHandle& handle, void* bytes, int64_t count, idx_t offset) override {
    auto& stored = handle.Cast<StoredHandle>();
    const std::scoped_lock lock(stored.mutex);
    WithDuckErrors([&] {
      stored.file->Read(static_cast<int64_t>(offset), {static_cast<char*>(bytes), static_cast<idx_t>(count)});
    });
  }

  int64_t Read(FileHandle& handle, void* bytes, int64_t most) override {
    auto& stored = handle.Cast<StoredHandle>();
    const int64_t count = std::min(most, stored.file->size() - stored.position);
    Read(handle, bytes, count, SeekPosition(handle));
    stored.position += count;
    return count;
  }
};

}  // namespace

unique_ptr<FileHandle> HandleFor(std::unique_ptr<FileReader> file, const string& path) {
  static StoredFiles files;
  return make_uniq<StoredHandle>(files, path, std::move(file));
}

}  // namespace mirrorlake::engine

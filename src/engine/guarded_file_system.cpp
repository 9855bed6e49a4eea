#include "engine/guarded_file_system.h"

#include <duckdb/common/virtual_file_system.hpp>

#include "engine/storage_reader.h"

namespace mirrorlake::engine {
namespace {

class Guard final : public VirtualFileSystem {
 public:
  Guard(const Storage& storage, Path scratch)
      : VirtualFileSystem(CreateLocal()), storage_(storage), scratch_(std::move(scratch)) {}

  void CreateDirectory(const string& folder, optional_ptr<FileOpener> opener) override {
    CheckChange(folder, opener);
    VirtualFileSystem::CreateDirectory(folder, opener);
  }

  void RemoveDirectory(const string& folder, optional_ptr<FileOpener> opener) override {
    CheckChange(folder, opener);
    if (const Path path = Resolve(folder, opener); IsWithin(folder_, path) || IsWithin(storage_.root, path))
      throw PermissionException("Cannot remove %s: the lake is in it", folder);
    VirtualFileSystem::RemoveDirectory(folder, opener);
  }

  void MoveFile(const string& from, const string& to, optional_ptr<FileOpener> opener) override {
    CheckChange(from, opener);
    CheckChange(to, opener);
    VirtualFileSystem::MoveFile(from, to, opener);
  }

  void RemoveFile(const string& file, optional_ptr<FileOpener> opener) override {
    CheckChange(file, opener);
    VirtualFileSystem::RemoveFile(file, opener);
  }

  bool TryRemoveFile(const string& file, optional_ptr<FileOpener> opener) override {
    CheckChange(file, opener);
    return VirtualFileSystem::TryRemoveFile(file, opener);
  }

  void RemoveFiles(const vector<string>& files, optional_ptr<FileOpener> opener) override {
    for (const string& file : files) CheckChange(file, opener);
    VirtualFileSystem::RemoveFiles(files, opener);
  }

 protected:
  unique_ptr<FileHandle> OpenFileExtended(const OpenFileInfo& file, FileOpenFlags flags,
                                          optional_ptr<FileOpener> opener) override {
    if (flags.OpenForWriting()) {
      CheckChange(file.path, opener);
    } else if (IsRemote(file.path) && IsWithin(file.path, storage_.root)) {
      return HandleFor(WithDuckErrors([&] { return storage_.files.Open(file.path); }), file.path);
    } else if (!file.path.ends_with(".parquet")) {
      const Path path = Resolve(file.path, opener);
      if (path.parent_path() == folder_ && path.extension().string().starts_with(".db")) {
        throw PermissionException("Cannot open %s: it is part of the lake's catalog", file.path);
      }
    }
    return VirtualFileSystem::OpenFileExtended(file, flags, opener);
  }

 private:
  static Path Resolve(const string& path, optional_ptr<FileOpener> opener) {
    if (IsRemote(path)) return PathOf(path);
    std::error_code unreachable;  // DuckDB will say so better.
    return std::filesystem::weakly_canonical(std::filesystem::absolute(ExpandPath(path, opener), unreachable),
                                             unreachable);
  }

  void CheckChange(const string& path, optional_ptr<FileOpener> opener) const {
    const Path resolved = Resolve(path, opener);
    if ((IsWithin(resolved, folder_) || IsWithin(resolved, storage_.root)) && !IsWithin(resolved, scratch_)) {
      throw PermissionException("Cannot change %s: it is inside the lake's folder", path);
    }
  }

  const Storage& storage_;
  Path scratch_;
  Path folder_ = scratch_.parent_path();
};

}  // namespace

unique_ptr<duckdb::FileSystem> GuardedFileSystem(const Storage& storage, const Path& scratch) {
  return make_uniq<Guard>(storage, scratch);
}

}  // namespace mirrorlake::engine

#pragma once

#include <mutex>
#include <vector>

#include "base/file_system.h"

namespace mirrorlake {

/// The files of a write that is not yet committed. They are removed with this object, unless `Keep` was called.
class StagedFiles final : public FileSystem {
 public:
  explicit StagedFiles(FileSystem& files) : files_(files) {}
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles() override;

  std::string Read(const Path& path) override { return files_.Read(path); }
  std::unique_ptr<FileWriter> Create(const Path& path) override;
  void Discard(const Path& path) noexcept override { files_.Discard(path); }

  /// Marks a folder as this write's own, to be removed after its files.
  void OwnFolder(const Path& folder);
  void Keep();

 private:
  FileSystem& files_;
  std::mutex mutex_;
  std::vector<Path> paths_;
};

}  // namespace mirrorlake

#pragma once

#include <mutex>
#include <vector>

#include "base/error.h"
#include "base/file_names.h"
#include "base/pins.h"

namespace mirrorlake {

/// The files of a write that is not yet committed. No vacuum takes them while this object lives, and they are removed
/// with it, unless `Keep` was called. Thread-safe.
class StagedFiles {
 public:
  StagedFiles(FileSystem& files, Pins& pins) : files_(files), pins_(pins) {}
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  FileSystem& file_system() const { return files_; }

  /// What is held while the write that made a file is in flight.
  static Pins::Key PinOf(const FileStamp& stamp);

  /// Starts a file of a new name in `folder`.
  std::pair<Path, std::unique_ptr<FileWriter>> Create(const Path& folder, std::string_view extension);
  /// Writes a whole file durably, with its checksum in its name.
  Path Write(const Path& folder, std::string_view prefix, std::string_view extension, std::string_view contents);

  /// Writes, durably, the side file of one that `Create` started.
  void WriteBeside(const Path& file, std::string_view contents);
  /// Names a folder that another program is to make and fill. It is pinned as a file is.
  Path NameFolder(const Path& parent);
  /// Marks a folder as this write's own, to be removed after its files.
  void OwnFolder(const Path& folder);
  void Keep();

 private:
  Path NewPath(const Path& folder, std::string_view prefix, std::string_view extension, std::uint32_t checksum);

  FileSystem& files_;
  Pins& pins_;
  std::mutex mutex_;
  FileStamp stamp_;
  Pin pin_;
  std::vector<Path> paths_;
  std::vector<Path> folders_;
};

/// Runs `commit`, and then `keep` unless it surely failed: files that the catalog may point to are worth their space.
void KeepingIfCommitted(const auto& commit, const auto& keep) {
  try {
    commit();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInDoubt) keep();
    throw;
  }
  keep();
}

}  // namespace mirrorlake

#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mirrorlake {

using Path = std::filesystem::path;

/// By their parts alone.
bool IsWithin(const Path& path, const Path& folder);
/// Whether it is a URL such as `s3://bucket/key`, rather than a place on this machine.
bool IsRemote(std::string_view path);
/// Where a URI leads: to a local path for `file:`, and to `s3://` for all of S3's schemes.
Path PathOf(std::string_view uri);

/// A new file, written from start to end. If it is destroyed before `Finish`, its contents are undefined.
class FileWriter {
 public:
  virtual ~FileWriter() = default;
  virtual void Append(std::string_view bytes) = 0;
  /// Makes the file and its name durable, and closes it.
  virtual void Finish() = 0;
};

/// A file of which parts are read, by one thread at a time.
class FileReader {
 public:
  virtual ~FileReader() = default;
  virtual std::int64_t size() const = 0;
  /// Fills all of `bytes`.
  virtual void Read(std::int64_t offset, std::span<char> bytes) = 0;
};

/// Every table file is written through this interface. Thread-safe. Failures are `kIo` errors that name the file.
class FileSystem {
 public:
  struct Entry {
    Path path;
    std::int64_t bytes = 0;
  };

  virtual ~FileSystem() = default;
  virtual std::string Read(const Path& path);
  virtual std::unique_ptr<FileReader> Open(const Path& path) = 0;
  /// False if there is no telling.
  virtual bool IsGone(const Path& path) = 0;
  /// The files at any depth. A link may lead to another lake, so none is followed.
  virtual std::vector<Entry> List(const Path& folder) = 0;
  /// Fails if the file exists, as files are immutable. Makes missing folders, durably.
  virtual std::unique_ptr<FileWriter> Create(const Path& path) = 0;
  /// Unless it is gone.
  virtual void Remove(const Path& path) = 0;

  void Write(const Path& path, std::string_view bytes);
  /// Removes it if it can: what stays behind is only waste.
  void Discard(const Path& path) noexcept;
};

FileSystem& LocalFileSystem();
/// If it is on this machine, empty, and no link. Elsewhere a folder ends with its last file.
void DiscardFolder(const Path& folder) noexcept;

/// Where a lake keeps the files of its tables and reflections.
struct Storage {
  Path root;
  FileSystem& files;
};

}  // namespace mirrorlake

#include "base/file_system.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/open_file.h"

namespace mirrorlake {
namespace {

void SyncName(const Path& path) { OpenFile(path.parent_path(), O_RDONLY | O_DIRECTORY).Sync(); }

void CreateFolders(const Path& folder) {
  if (::access(folder.c_str(), F_OK) == 0) return;
  CreateFolders(folder.parent_path());
  if (::mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) FailOn(folder, "create");
  SyncName(folder);
}

class LocalWriter final : public FileWriter {
 public:
  explicit LocalWriter(const Path& path) : file_(std::make_unique<OpenFile>(path, O_WRONLY | O_CREAT | O_EXCL)) {}

  void Append(std::string_view bytes) override {
    unflushed_ += bytes.size();
    while (!bytes.empty()) {
      const ssize_t written = ::write(file_->descriptor(), bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) FailOn(file_->path(), "write");
      if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    }
    if (unflushed_ >= kFlushBytes) {
      // The disk works while we encode, so that `Finish` has little to wait for. It also reports any failure.
      ::sync_file_range(file_->descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
      unflushed_ = 0;
    }
  }

  void Finish() override {
    file_->Sync();
    SyncName(file_->path());
    file_.reset();
  }

 private:
  static constexpr std::size_t kFlushBytes = 4 << 20;

  std::unique_ptr<OpenFile> file_;
  std::size_t unflushed_ = 0;
};

class LocalReader final : public FileReader {
 public:
  explicit LocalReader(const Path& path) : file_(path, O_RDONLY) {}

  std::int64_t size() const override {
    struct stat status{};
    if (::fstat(file_.descriptor(), &status) != 0) FailOn(file_.path(), "read");
    return status.st_size;
  }

  void Read(std::int64_t offset, std::span<char> bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = ::pread(file_.descriptor(), bytes.data(), bytes.size(), offset);
      if (count == 0) Fail(ErrorKind::kIo, "Cannot read {}: it has only {} bytes", file_.path().string(), offset);
      if (count < 0 && errno != EINTR) FailOn(file_.path(), "read");
      if (count < 0) continue;
      bytes = bytes.subspan(static_cast<std::size_t>(count));
      offset += count;
    }
  }

 private:
  OpenFile file_;
};

class Local final : public FileSystem {
 public:
  std::unique_ptr<FileReader> Open(const Path& path) override { return std::make_unique<LocalReader>(path); }

  bool IsGone(const Path& path) override {
    std::error_code unknown;
    return !std::filesystem::exists(path, unknown) && !unknown;
  }

  std::vector<Entry> List(const Path& folder) override {
    namespace fs = std::filesystem;
    std::vector<Entry> entries;
    std::error_code gone;
    if (fs::canonical(folder, gone) != folder) return entries;
    // Not by the library's recursion, which stops for good at a folder that another process has just removed.
    for (auto each = fs::directory_iterator(folder, gone); each != fs::directory_iterator(); each.increment(gone)) {
      const fs::file_type type = each->symlink_status(gone).type();
      if (type == fs::file_type::directory) entries.append_range(List(each->path()));
      if (type != fs::file_type::regular) continue;
      const auto bytes = static_cast<std::int64_t>(each->file_size(gone));
      if (!gone) entries.push_back({each->path(), bytes});
    }
    return entries;
  }

  std::unique_ptr<FileWriter> Create(const Path& path) override {
    CreateFolders(path.parent_path());
    return std::make_unique<LocalWriter>(path);
  }

  void Remove(const Path& path) override {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) FailOn(path, "remove");
  }
};

}  // namespace

bool IsWithin(const Path& path, const Path& folder) { return std::ranges::mismatch(folder, path).in1 == folder.end(); }

bool IsRemote(std::string_view path) {
  const std::size_t scheme = path.find("://");
  return scheme != std::string_view::npos && scheme < path.find('/') && !path.starts_with("file:");
}

Path PathOf(std::string_view uri) {
  if (uri.starts_with("s3a://") || uri.starts_with("s3n://")) return "s3" + std::string(uri.substr(3));
  for (const std::string_view scheme : {"file://", "file:"}) {
    if (uri.starts_with(scheme)) return uri.substr(scheme.size());
  }
  return uri;
}

std::string FileSystem::Read(const Path& path) {
  const std::unique_ptr<FileReader> file = Open(path);
  std::string bytes(static_cast<std::size_t>(file->size()), '\0');
  file->Read(0, bytes);
  return bytes;
}

void FileSystem::Discard(const Path& path) noexcept try {
  Remove(path);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
}

void FileSystem::Write(const Path& path, std::string_view bytes) {
  const auto writer = Create(path);
  writer->Append(bytes);
  writer->Finish();
}

void DiscardFolder(const Path& folder) noexcept {
  if (folder.is_absolute()) ::rmdir(folder.c_str());
}

FileSystem& LocalFileSystem() {
  static Local local;
  return local;
}

}  // namespace mirrorlake

#include "engine/s3_storage.h"

#include "base/file_names.h"
#include "engine/source/listing.h"
#include "engine/source/remote_files.h"

namespace mirrorlake::engine {
namespace {

/// What is fetched and cached at least. A request costs about as much as this many bytes more.
constexpr int64_t kPieceBytes = 256 << 10;

DuckDB StartForFiles() {
  DBConfig config;
  config.options.maximum_threads = 1;
  config.options.load_extensions = false;
  config.options.use_temporary_directory = false;
  for (const char* setting : {"autoinstall_known_extensions", "autoload_known_extensions"})
    config.SetOptionByName(setting, Value::BOOLEAN(false));
  return DuckDB(nullptr, &config);
}

class CachedReader final : public FileReader {
 public:
  CachedReader(duckdb::FileSystem& remote, DiskCache& cache, string path)
      : remote_(remote), cache_(cache), path_(std::move(path)) {
    // Only our own names are sure to stand for the same bytes at all times.
    const bool is_ours = FileStamp::Of(path_).has_value();
    const std::optional<string> known = is_ours ? cache_.Find(path_) : std::nullopt;
    size_ = known ? std::stoll(*known) : static_cast<int64_t>(Remote().GetFileSize());
    if (is_ours && !known) cache_.Put(path_, std::to_string(size_));
    if (!is_ours) version_ = std::format("{} {}", size_, remote_.GetVersionTag(Remote()));
  }

  int64_t size() const override { return size_; }

  void Read(int64_t offset, std::span<char> bytes) override {
    const int64_t end = offset + std::ssize(bytes);
    if (offset < 0 || end > size_) Fail(ErrorKind::kIo, "Cannot read {}: it has only {} bytes", path_, size_);
    while (!bytes.empty()) {
      if (offset < start_ || offset >= start_ + std::ssize(window_)) MoveTo(offset - (offset % kPieceBytes), end);
      const idx_t count = window_.copy(bytes.data(), bytes.size(), static_cast<idx_t>(offset - start_));
      bytes = bytes.subspan(count);
      offset += static_cast<int64_t>(count);
    }
  }

 private:
  string KeyOf(int64_t piece) const { return std::format("{}\n{}\n{}", path_, version_, piece); }

  FileHandle& Remote() {
    if (!file_) file_ = remote_.OpenFile(path_, FileFlags::FILE_FLAGS_READ | FileFlags::FILE_FLAGS_DIRECT_IO);
    return *file_;
  }

  /// If the piece at `start` is missing, one request fetches all up to `end`.
  void MoveTo(int64_t start, int64_t end) {
    std::optional<string> bytes = cache_.Find(KeyOf(start));
    if (!bytes) {
      const int64_t count = std::min(AlignValue<int64_t, kPieceBytes>(end), size_) - start;
      bytes.emplace(static_cast<idx_t>(count), '\0');
      OnFile(path_, "read", [&] { Remote().Read(bytes->data(), bytes->size(), static_cast<idx_t>(start)); });
      for (int64_t done = 0; done < count; done += kPieceBytes)
        cache_.Put(KeyOf(start + done), std::string_view(*bytes).substr(static_cast<idx_t>(done), kPieceBytes));
    }
    start_ = start;
    window_ = *std::move(bytes);
  }

  duckdb::FileSystem& remote_;
  DiskCache& cache_;
  string path_;
  string version_;
  unique_ptr<FileHandle> file_;
  int64_t size_ = 0;
  int64_t start_ = 0;
  string window_;
};

/// It has a DuckDB of its own, so that no SQL can use or drop its keys.
class S3Storage final : public mirrorlake::FileSystem {
 public:
  S3Storage(const catalog::StorageSettings& settings, std::unique_ptr<DiskCache> cache)
      : duck_(StartForFiles()), cache_(std::move(cache)) {
    catalog::Source access{.name = "lake", .options = {{"region", "us-east-1"}}};
    if (!settings.endpoint.empty()) access.options["endpoint"] = settings.endpoint;
    if (!settings.region.empty()) access.options["region"] = settings.region;
    // NOLINTBEGIN(concurrency-mt-unsafe): nothing sets any.
    const char* key_id = std::getenv("AWS_ACCESS_KEY_ID");
    if (std::getenv("AWS_SESSION_TOKEN") != nullptr) access.options["session_token"] = "env:AWS_SESSION_TOKEN";
    if (key_id == nullptr || std::getenv("AWS_SECRET_ACCESS_KEY") == nullptr)
      Fail(ErrorKind::kInvalid, "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to reach {}", settings.root);
    // NOLINTEND(concurrency-mt-unsafe)
    access.options.insert({{"key_id", key_id}, {"secret", "env:AWS_SECRET_ACCESS_KEY"}});
    GrantS3(*Connection(duck_).context, access, settings.root + "/");
  }

  std::unique_ptr<FileReader> Open(const Path& path) override {
    return OnFile(path, "open", [&] { return std::make_unique<CachedReader>(Remote(), *cache_, path); });
  }

  bool IsGone(const Path& path) override try {
    return !cache_->Find(path.native()) && !Remote().FileExists(path) && Glob(path.native() + "*").empty();
  } catch (const std::exception&) {
    return false;
  }

  std::vector<Entry> List(const Path& folder) override {
    return OnFile(folder, "list", [&] { return Glob(folder / "**"); });
  }

  std::unique_ptr<FileWriter> Create(const Path& path) override { return CreateRemote(Remote(), path); }

  void Remove(const Path& path) override {
    OnFile(path, "remove", [&] { Remote().RemoveFile(path); });
  }

 private:
  duckdb::FileSystem& Remote() const { return duckdb::FileSystem::GetFileSystem(*duck_.instance); }

  std::vector<Entry> Glob(const string& pattern) {
    Connection connection(duck_);
    std::vector<Entry> entries;
    connection.context->RunFunctionInTransaction([&] {
      for (const ListedFile& file : ListFiles(*connection.context, {pattern}))
        entries.push_back({file.path, file.bytes});
    });
    return entries;
  }

  DuckDB duck_;
  std::unique_ptr<DiskCache> cache_;
};

}  // namespace

std::unique_ptr<mirrorlake::FileSystem> OpenS3Storage(const catalog::StorageSettings& settings,
                                                      std::unique_ptr<DiskCache> cache) {
  return WithOurErrors([&] { return std::make_unique<S3Storage>(settings, std::move(cache)); });
}

}  // namespace mirrorlake::engine

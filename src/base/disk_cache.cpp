#include "base/disk_cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "base/digest.h"
#include "base/error.h"

namespace mirrorlake {
namespace {

constexpr std::size_t kSealDigits = 32;

/// It follows the value, so that no write needs a sync or a lock.
std::string SealOf(std::string_view key, std::string_view value) { return DigestOf(key, Digest::Of(value)).Hex(); }

}  // namespace

std::optional<std::string> DiskCache::Find(std::string_view key) const try {
  const Path file = folder_ / Digest::Of(key).Hex();
  if (::utimensat(AT_FDCWD, file.c_str(), nullptr, 0) != 0) return std::nullopt;
  std::string value = LocalFileSystem().Read(file);
  const std::size_t size = value.size() - std::min(value.size(), kSealDigits);
  if (value.substr(size) != SealOf(key, std::string_view(value).substr(0, size))) return std::nullopt;
  value.resize(size);
  return value;
} catch (const Error&) {
  return std::nullopt;
}

void DiskCache::Put(std::string_view key, std::string_view value) {
  const std::int64_t slack = most_bytes_ / 10;
  const auto bytes = static_cast<std::int64_t>(value.size() + kSealDigits);
  if (bytes > slack) return;
  if (room_.fetch_sub(bytes) < bytes) {
    room_ = slack - bytes;
    TrimTo(most_bytes_ - slack);
  }
  std::ofstream(folder_ / Digest::Of(key).Hex(), std::ios::binary) << value << SealOf(key, value);
}

void DiskCache::TrimTo(std::int64_t bytes) const {
  namespace fs = std::filesystem;
  std::error_code gone;
  fs::create_directory(folder_, gone);
  std::vector<std::pair<fs::file_time_type, Path>> by_use;
  for (auto each = fs::directory_iterator(folder_, gone); each != fs::directory_iterator(); each.increment(gone))
    by_use.emplace_back(each->last_write_time(gone), each->path());
  std::ranges::sort(by_use, std::greater());
  for (const auto& [time, file] : by_use) {
    const std::uintmax_t size = fs::file_size(file, gone);
    if (gone) continue;
    bytes -= static_cast<std::int64_t>(size);
    if (bytes < 0) LocalFileSystem().Discard(file);
  }
}

}  // namespace mirrorlake

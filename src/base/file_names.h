#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "base/file_system.h"

namespace mirrorlake {

/// What the name of a file that we write tells of it. The name also holds a digest of itself and of its table's folder,
/// so no file that someone else put there passes for ours.
struct FileStamp {
  std::uint64_t writer = 0;  ///< Pinned until the write is committed or abandoned.
  std::uint32_t serial = 0;
  std::uint32_t checksum = 0;  ///< Of the contents. Zero for a file that is written in parts.

  /// Nothing if we did not write the file.
  static std::optional<FileStamp> Of(const Path& file);
  static std::uint32_t ChecksumOf(std::string_view contents);

  /// `prefix` has no dot, and `extension` starts with one.
  Path NameIn(const Path& folder, std::string_view prefix, std::string_view extension) const;
};

/// Names that may be used only once in a lake: their digests, each with its file for messages.
using Claims = std::multimap<std::string, std::string>;

/// Where the side file of one of our files is, if it has one. Empty for a file of someone else's.
Path SideFileOf(const Path& file);

/// Reads a file, and throws `kCorrupt` if its name has a checksum that its contents do not.
std::string ReadChecked(FileSystem& files, const Path& file);

}  // namespace mirrorlake

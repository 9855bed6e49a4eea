#include "base/staged_files.h"

#include <format>

#include "base/ids.h"

namespace mirrorlake {
namespace {

constexpr std::string_view kFolderExtension = ".folder";

}  // namespace

StagedFiles::~StagedFiles() {
  for (; !paths_.empty(); paths_.pop_back()) files_.Discard(paths_.back());
  for (; !folders_.empty(); folders_.pop_back()) DiscardFolder(folders_.back());
}

Pins::Key StagedFiles::PinOf(const FileStamp& stamp) { return Pins::KeyOf(std::format("writer {}", stamp.writer)); }

Path StagedFiles::NewPath(const Path& folder, std::string_view prefix, std::string_view extension,
                          std::uint32_t checksum) {
  const std::scoped_lock lock(mutex_);
  if (!pin_) {
    stamp_.writer = static_cast<std::uint64_t>(NewRandomId());
    pin_ = pins_.Hold(PinOf(stamp_));
  }
  ++stamp_.serial;
  stamp_.checksum = checksum;
  return (extension == kFolderExtension ? folders_ : paths_).emplace_back(stamp_.NameIn(folder, prefix, extension));
}

std::pair<Path, std::unique_ptr<FileWriter>> StagedFiles::Create(const Path& folder, std::string_view extension) {
  const Path path = NewPath(folder, "", extension, 0);
  return {path, files_.Create(path)};
}

Path StagedFiles::Write(const Path& folder, std::string_view prefix, std::string_view extension,
                        std::string_view contents) {
  Path path = NewPath(folder, prefix, extension, FileStamp::ChecksumOf(contents));
  files_.Write(path, contents);
  return path;
}

void StagedFiles::WriteBeside(const Path& file, std::string_view contents) {
  const Path path = SideFileOf(file);
  {
    const std::scoped_lock lock(mutex_);
    paths_.push_back(path);
  }
  files_.Write(path, contents);
}

Path StagedFiles::NameFolder(const Path& parent) { return NewPath(parent, "", kFolderExtension, 0); }

void StagedFiles::OwnFolder(const Path& folder) {
  const std::scoped_lock lock(mutex_);
  folders_.push_back(folder);
}

void StagedFiles::Keep() {
  const std::scoped_lock lock(mutex_);
  paths_.clear();
  folders_.clear();
}

}  // namespace mirrorlake

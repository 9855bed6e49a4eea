#include "base/file_names.h"

#include <charconv>

#include "base/digest.h"
#include "base/error.h"

namespace mirrorlake {
namespace {

constexpr std::size_t kStampDigits = 40;

template <class Number>
void TakeHex(std::string_view& digits, Number& number) {
  const std::string_view taken = digits.substr(0, 2 * sizeof number);
  std::from_chars(taken.begin(), taken.end(), number, 16);
  digits.remove_prefix(taken.size());
}

}  // namespace

std::optional<FileStamp> FileStamp::Of(const Path& file) {
  const std::string name = file.filename();
  const std::size_t dot = name.find('.');
  if (dot == std::string::npos || dot < kStampDigits) return std::nullopt;
  std::string_view digits = std::string_view(name).substr(dot - kStampDigits);
  FileStamp stamp;
  TakeHex(digits, stamp.writer);
  TakeHex(digits, stamp.serial);
  TakeHex(digits, stamp.checksum);
  const bool is_ours = stamp.NameIn(file.parent_path(), name.substr(0, dot - kStampDigits), name.substr(dot)) == file;
  return is_ours ? std::optional(stamp) : std::nullopt;
}

std::uint32_t FileStamp::ChecksumOf(std::string_view contents) {
  return static_cast<std::uint32_t>(Digest::Of(contents).low) | 1U;
}

Path FileStamp::NameIn(const Path& folder, std::string_view prefix, std::string_view extension) const {
  const std::string stem = std::format("{}{:016x}{:08x}{:08x}", prefix, writer, serial, checksum);
  const Digest seal = DigestOf(folder.parent_path().filename().string(), folder.filename().string(), stem, extension);
  return folder / std::format("{}{:08x}{}", stem, static_cast<std::uint32_t>(seal.low), extension);
}

Path SideFileOf(const Path& file) {
  const std::optional<FileStamp> stamp = FileStamp::Of(file);
  return stamp ? stamp->NameIn(file.parent_path(), "", ".bits") : Path();
}

std::string ReadChecked(FileSystem& files, const Path& file) {
  std::string contents = files.Read(file);
  const std::optional<FileStamp> stamp = FileStamp::Of(file);
  if (stamp && stamp->checksum != 0 && stamp->checksum != FileStamp::ChecksumOf(contents))
    Fail(ErrorKind::kCorrupt, "Cannot use {}: it was cut short or changed after it was written", file.string());
  return contents;
}

}  // namespace mirrorlake

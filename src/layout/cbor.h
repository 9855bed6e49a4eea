#pragma once

#include <nlohmann/json.hpp>

#include <bit>
#include <cstring>
#include <span>

#include "base/digest.h"
#include "base/error.h"

/// The envelope of a layout's files: a CBOR map with a version, and then a digest of it. See docs/storage.md.
namespace mirrorlake::layout {

inline void Require(bool is_sound) {
  if (!is_sound) Fail(ErrorKind::kCorrupt, "it is damaged");
}

/// An array of plain items as one byte string.
template <class Item>
nlohmann::json Pack(std::span<const Item> items) {
  static_assert(std::endian::native == std::endian::little);
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(items.data());
  return nlohmann::json::binary({bytes, bytes + items.size_bytes()});
}

template <class Item>
std::vector<Item> Unpack(const nlohmann::json& packed) {
  const nlohmann::json::binary_t& bytes = packed.get_binary();
  Require(bytes.size() % sizeof(Item) == 0);
  std::vector<Item> items(bytes.size() / sizeof(Item));
  std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(items.data()));
  return items;
}

inline std::string Seal(nlohmann::json contents, int version) {
  contents["version"] = version;
  std::string bytes;
  nlohmann::json::to_cbor(contents, bytes);
  return bytes + Digest::Of(bytes).Hex();
}

/// Throws `kCorrupt` if the digest or the version is another, or if `read` misses something.
template <class Read>
auto Unseal(std::string_view bytes, int version, const Read& read) {
  const std::size_t digits = Digest().Hex().size();
  const std::string_view body = bytes.substr(0, bytes.size() - std::min(digits, bytes.size()));
  Require(bytes.substr(body.size()) == Digest::Of(body).Hex());
  try {
    const nlohmann::json contents = nlohmann::json::from_cbor(body);
    Require(contents.at("version") == version);
    return read(contents);
  } catch (const nlohmann::json::exception& error) {
    throw Error(ErrorKind::kCorrupt, error.what());
  } catch (const std::out_of_range& error) {
    throw Error(ErrorKind::kCorrupt, error.what());
  }
}

}  // namespace mirrorlake::layout

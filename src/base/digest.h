#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace mirrorlake {

/// A 128-bit hash that stands for the thing hashed: equal digests mean equal things. The same in every process.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static Digest Of(std::string_view bytes);
  std::string Hex() const;
  auto operator<=>(const Digest&) const = default;
};

/// Digests a sequence of parts.
class Digester {
 public:
  Digester& Add(std::string_view text) {
    Add(text.size());
    bytes_.append(text);
    return *this;
  }

  template <class T>
    requires(std::has_unique_object_representations_v<T> && !std::is_convertible_v<T, std::string_view>)
  Digester& Add(const T& plain) {
    bytes_.append(reinterpret_cast<const char*>(&plain), sizeof plain);
    return *this;
  }

  Digest Finish() const { return Digest::Of(bytes_); }

 private:
  std::string bytes_;
};

template <class... Parts>
Digest DigestOf(const Parts&... parts) {
  Digester digester;
  (digester.Add(parts), ...);
  return digester.Finish();
}

}  // namespace mirrorlake

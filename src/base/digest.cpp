#include "base/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <format>

namespace mirrorlake {

Digest Digest::Of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {.high = hash.high64, .low = hash.low64};
}

std::string Digest::Hex() const { return std::format("{:016x}{:016x}", high, low); }

}  // namespace mirrorlake

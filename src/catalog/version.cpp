#include "catalog/version.h"

#include <array>

namespace mirrorlake::catalog {

std::string_view NameOf(ReferenceKind kind) {
  constexpr std::array kNames = {"branch", "tag", "commit"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace mirrorlake::catalog

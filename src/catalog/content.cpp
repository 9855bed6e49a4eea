#include "catalog/content.h"

#include "base/text.h"

namespace mirrorlake::catalog {

std::string KeyOf(ContentKind kind, std::string_view schema, std::string_view name) {
  constexpr std::string_view kNamespaces = "srrmft";
  return Lowercase(schema) + '\0' + kNamespaces[static_cast<std::size_t>(kind)] + Lowercase(name);
}

}  // namespace mirrorlake::catalog

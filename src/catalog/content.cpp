#include "catalog/content.h"

#include <array>

#include "base/text.h"

namespace mirrorlake::catalog {

std::string KeyOf(ContentKind kind, std::string_view schema, std::string_view name) {
  constexpr std::string_view kNamespaces = "srrmft";
  return Lowercase(schema) + '\0' + kNamespaces[static_cast<std::size_t>(kind)] + Lowercase(name);
}

ContentPtr NewSchema(const std::string& name) {
  return std::make_shared<Content>(ContentKind::kSchema, "schema " + Lowercase(name), name);
}

std::string_view NameOf(ContentKind kind) {
  constexpr std::array kNames = {"schema", "table", "view", "macro", "table macro", "type"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace mirrorlake::catalog

#include "catalog/engine.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "catalog/source.h"

namespace mirrorlake::catalog {

std::string Engine::Token() const {
  std::string secret = ReadSecret(token, std::format("Engine {} takes its token", name));
  if (std::ranges::any_of(secret, [](char each) { return each <= ' ' || each > '~'; }))
    Fail(ErrorKind::kInvalid, "The token of engine {} has a character that no token has", name);
  return secret;
}

Engine EngineNamed(const std::vector<Engine>& engines, const std::string& name) {
  const auto found = std::ranges::find(engines, Lowercase(name), &Engine::name);
  if (found == engines.end()) Fail(ErrorKind::kInvalid, "There is no engine named {}", name);
  return *found;
}

}  // namespace mirrorlake::catalog

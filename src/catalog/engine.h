#pragma once

#include <string>
#include <vector>

namespace mirrorlake::catalog {

/// A Spark cluster that builds reflections and runs queries. It belongs to no reference.
struct Engine {
  std::string name;  ///< In lower case.
  std::string url;
  std::string token;  ///< Where to find it, if it has one. See `IsSecretOption`.

  std::string Token() const;
};

/// Case is ignored. It fails if there is none.
Engine EngineNamed(const std::vector<Engine>& engines, const std::string& name);

}  // namespace mirrorlake::catalog

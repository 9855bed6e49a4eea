#pragma once

#include <nlohmann/json.hpp>

#include "server/core/services.h"
#include "server/rest/connection_pool.h"

namespace mirrorlake::server {

using Json = nlohmann::json;

/// One HTTP request.
struct Call {
  Services& services;
  ConnectionPool& pool;
  Login login;
  std::string address;
  std::vector<std::string> names;  ///< What the stars of its route stand for, decoded.
  std::map<std::string, std::string> parameters;
  Json body;
  std::function<bool()> is_abandoned;

  /// Empty if it is not given.
  std::string Parameter(const std::string& name) const;
  std::size_t Number(const std::string& name, std::size_t otherwise, std::size_t most) const;
  /// Runs statements that the call stands for, as the user's jobs.
  void Run(const std::vector<std::string>& statements) const;
};

struct Reply {
  Reply() : status(204) {}
  // NOLINTNEXTLINE(google-explicit-constructor): most handlers just return their JSON.
  Reply(const Json& json, int its_status = 200);
  Reply(std::string text, const char* its_type) : body(std::move(text)), type(its_type) {}

  int status = 200;
  std::string body;
  const char* type = "application/json";
};

struct Route {
  enum class Access : std::uint8_t { kToken, kTokenOrPassword, kOpen };

  std::string_view method;
  std::string_view path;  ///< A `*` stands for one name, and `**` for the rest.
  Reply (*answer)(const Call&);
  Access access = Access::kToken;
  bool takes_form = false;  ///< Its body holds parameters, not JSON.
};

// docs/openapi.yaml describes them.
std::vector<Route> ServerRoutes();
std::vector<Route> QueryRoutes();
std::vector<Route> JobRoutes();
std::vector<Route> CatalogRoutes();
std::vector<Route> ReflectionRoutes();
// Iceberg's specification describes these.
std::vector<Route> IcebergRoutes();
Reply IcebergErrorReply(int status, const std::exception& failure);

/// A member of a request's body. If it is missing or null, it is `otherwise`, and without that the call fails.
template <class T>
T Member(const Json& object, const char* name, std::optional<T> otherwise = std::nullopt) {
  if (!object.is_object())
    Fail(ErrorKind::kInvalid, "The request needs an object with {}, not {}", name, object.type_name());
  const auto found = object.find(name);
  if (found == object.end() || found->is_null()) {
    if (!otherwise) Fail(ErrorKind::kInvalid, "The request lacks {}", name);
    return *std::move(otherwise);
  }
  try {
    return found->get<T>();
  } catch (const Json::exception&) {
    Fail(ErrorKind::kInvalid, "The request's {} is of the wrong type", name);
  }
}

/// In ISO 8601.
std::string TimeText(std::int64_t millis);

}  // namespace mirrorlake::server

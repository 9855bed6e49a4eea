// Logging in and out, and how the server is doing.

#include "server/rest/route.h"

namespace mirrorlake::server {
namespace {

Reply PostLogin(const Call& call) {
  const Credentials credentials{Member<std::string>(call.body, "userName"), Member<std::string>(call.body, "password")};
  const auto& [user, token, expires_ms, is_elsewhere] = call.services.logins.LogIn(credentials, call.address);
  return Json{{"token", token},
              {"userName", user.name},
              {"expires", expires_ms},
              {"admin", user.role == catalog::Role::kAdmin},
              {"role", NameOf(user.role)}};
}

Reply DeleteLogin(const Call& call) {
  call.services.logins.End(call.login.token);
  return {};
}

Reply GetMe(const Call& call) {
  const catalog::User& user = call.login.user;
  return Json{{"userName", user.name}, {"role", NameOf(user.role)}, {"lake", call.services.lake_name}};
}

Reply GetHealth(const Call& call) {
  const bool is_ready = !call.services.executor.is_draining();
  return {Json{{"status", is_ready ? "ready" : "stopping"}}, is_ready ? 200 : 503};
}

Reply GetMetrics(const Call& call) {
  return {call.services.metrics.ToText(call.services.executor.Gauges()), "text/plain; version=0.0.4"};
}

}  // namespace

std::vector<Route> ServerRoutes() {
  return {{"POST", "/apiv2/login", PostLogin, Route::Access::kOpen},
          {"DELETE", "/apiv2/login", DeleteLogin},
          {"GET", "/api/v1/me", GetMe},
          {"GET", "/health", GetHealth, Route::Access::kOpen},
          {"GET", "/metrics", GetMetrics, Route::Access::kTokenOrPassword}};
}

}  // namespace mirrorlake::server

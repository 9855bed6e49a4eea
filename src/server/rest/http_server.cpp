#include "server/rest/http_server.h"

// NOLINTBEGIN(cppcoreguidelines-macro-usage): the library's settings.
#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_LISTEN_BACKLOG 512
// That is the type which curl gives any body.
#define CPPHTTPLIB_FORM_URL_ENCODED_PAYLOAD_MAX_LENGTH SIZE_MAX
// NOLINTEND(cppcoreguidelines-macro-usage)
#include <httplib.h>

#include <future>
#include <ranges>

#include "base/text.h"
#include "server/core/refusal.h"
#include "server/rest/hosts.h"
#include "server/rest/route.h"

namespace mirrorlake::server {
namespace {

/// An open connection has a thread to itself.
constexpr std::size_t kMostConnections = 512;
constexpr int kDeepestJson = 32;
constexpr std::size_t kLargestLogin = 8192;
constexpr const char* kContentPolicy =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'";

/// The library's pool lets a connection wait for a thread that another keeps for as long as it stays open.
class ConnectionThreads final : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> serve) override {
    std::erase_if(threads_, [](const std::future<void>& each) {
      return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    if (threads_.size() == kMostConnections) return false;
    threads_.push_back(std::async(std::launch::async, std::move(serve)));
    return true;
  }

  void shutdown() override { threads_.clear(); }

 private:
  std::vector<std::future<void>> threads_;
};

int HttpStatusOf(const std::exception& failure) {
  constexpr std::array kByCause = {401, 413, 429, 503};
  if (const auto* refusal = dynamic_cast<const Refusal*>(&failure))
    return kByCause.at(static_cast<std::size_t>(refusal->cause()));
  const auto* error = dynamic_cast<const Error*>(&failure);
  switch (error != nullptr ? error->kind() : ErrorKind::kInternal) {
    case ErrorKind::kInvalid:
    case ErrorKind::kUnsupported:
    case ErrorKind::kCancelled: return 400;
    case ErrorKind::kDenied: return 403;
    case ErrorKind::kNotFound: return 404;
    case ErrorKind::kConflict: return 409;
    default: return 500;
  }
}

Reply ErrorReply(int status, const std::string& message) {
  return {Json{{"errorMessage", message}, {"moreInfo", ""}}, status};
}

bool IsForIceberg(const httplib::Request& request) { return request.target.starts_with("/iceberg/"); }

void Send(Reply reply, httplib::Response& response) {
  response.status = reply.status;
  response.set_header("Cache-Control", "no-store");
  if (!reply.body.empty()) response.set_content(std::move(reply.body), reply.type);
}

/// The names that the stars stand for, if the path fits.
std::optional<std::vector<std::string>> Fit(const std::vector<std::string>& pattern,
                                            const std::vector<std::string>& path) {
  std::vector<std::string> names;
  const bool takes_rest = pattern.back() == "**";
  if (takes_rest ? path.size() < pattern.size() : path.size() != pattern.size()) return std::nullopt;
  for (std::size_t i = 0; i < path.size(); ++i) {
    const std::string& wanted = pattern[std::min(i, pattern.size() - 1)];
    if (wanted.starts_with('*')) names.push_back(httplib::decode_path_component(path[i]));
    if (!wanted.starts_with('*') && wanted != path[i]) return std::nullopt;
  }
  return names;
}

Json ParseBody(const std::string& body) {
  if (body.empty()) return Json::object();
  const auto check_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepestJson) Fail(ErrorKind::kInvalid, "The request's JSON is nested more than {} deep", kDeepestJson);
    return true;
  };
  try {
    return Json::parse(body, check_depth);
  } catch (const Json::parse_error& failure) {
    // Its own message quotes the text, which may be a password.
    Fail(ErrorKind::kInvalid, "The request is not JSON in UTF-8, from byte {} on", failure.byte);
  } catch (const Json::exception&) {
    Fail(ErrorKind::kInvalid, "The request has a number that is out of range");
  }
}

std::unique_ptr<httplib::Server> NewServer(const Endpoint& endpoint) {
  if (endpoint.key.empty()) return std::make_unique<httplib::Server>();
  auto server = std::make_unique<httplib::SSLServer>(httplib::SSLServer::PemMemory{
      endpoint.certificate.c_str(), endpoint.certificate.size(), endpoint.key.c_str(), endpoint.key.size()});
  if (!server->is_valid())
    Fail(ErrorKind::kInvalid, "--tls-cert and --tls-key are not a certificate and its key, in PEM");
  return server;
}

}  // namespace

struct HttpServer::Parts {
  Reply Answer(const httplib::Request& request) {
    std::string_view target = std::string_view(request.target).substr(0, request.target.find('?'));
    if (target.ends_with('/')) target.remove_suffix(1);
    std::vector<std::string> path = Split(target, '/');
    // Iceberg's Java client encodes the names after /iceberg/<reference> as a form would.
    for (std::string& name : path | std::views::drop(IsForIceberg(request) ? 3 : path.size()))
      name = Join(Split(name, '+'), "%20");
    Call call{.services = services,
              .pool = pool,
              .address = request.remote_addr,
              .is_abandoned = request.is_connection_closed};
    const std::string authorization = request.get_header_value("Authorization");
    for (const auto& [route, pattern] : routes) {
      const bool has_method = route.method == (request.method == "HEAD" ? "GET" : request.method);
      std::optional<std::vector<std::string>> names = has_method ? Fit(pattern, path) : std::nullopt;
      if (!names) continue;
      const auto credentials =
          route.access == Route::Access::kTokenOrPassword ? BasicCredentials(authorization) : std::nullopt;
      if (credentials) {
        call.login.user = services.logins.Verify(*credentials, call.address).user;
      } else if (route.access != Route::Access::kOpen) {
        call.login = services.logins.Check(authorization);
      } else if (request.body.size() > kLargestLogin) {
        Refuse(Refusal::Cause::kTooLarge, "Without a token, a request has up to {} bytes", kLargestLogin);
      }
      call.names = *std::move(names);
      call.parameters = {request.params.begin(), request.params.end()};
      if (!route.takes_form) call.body = ParseBody(request.body);
      return route.answer(call);
    }
    Fail(ErrorKind::kNotFound, "There is no call {} {}", request.method, request.path);
  }

  void Handle() {
    const auto answer = [this](const httplib::Request& request, httplib::Response& response) {
      Send(Answer(request), response);
    };
    server->Get(".*", answer).Post(".*", answer).Put(".*", answer).Delete(".*", answer);
    server->set_pre_routing_handler([this](const httplib::Request& request, httplib::Response&) {
      // The library would take all that follows on the connection for the body of a POST or DELETE that has none.
      if (!request.has_header("Content-Length") && !request.has_header("Transfer-Encoding"))
        const_cast<httplib::Request&>(request).set_header("Content-Length", "0");
      CheckHostAndOrigin(request.get_header_value("Host"), request.get_header_value("Origin"), host_names);
      return httplib::Server::HandlerResponse::Unhandled;
    });
    server->set_exception_handler(
        [](const httplib::Request& request, httplib::Response& response, const std::exception_ptr& failure) {
          try {
            std::rethrow_exception(failure);
          } catch (const std::exception& each) {
            const int status = HttpStatusOf(each);
            Send(IsForIceberg(request) ? IcebergErrorReply(status, each) : ErrorReply(status, each.what()), response);
          }
        });
    // For what the library itself refuses.
    server->set_error_handler([this](const httplib::Request&, httplib::Response& response) {
      if (!response.body.empty()) return;
      const std::string too_large = std::format(
          "The request is too large for {} MB of SQL, the server's --max-statement-mb", services.limits.statement_mb);
      Send(ErrorReply(response.status, response.status == 413 ? too_large : httplib::status_message(response.status)),
           response);
    });
    server->set_file_request_handler([](const httplib::Request& request, httplib::Response& response) {
      // The names of the assets change with their contents.
      response.set_header("Cache-Control",
                          request.path.starts_with("/assets/") ? "max-age=31536000, immutable" : "no-cache");
      response.set_header("Content-Security-Policy", kContentPolicy);
    });
  }

  Services& services;
  std::vector<std::string> host_names;
  std::unique_ptr<httplib::Server> server;
  ConnectionPool pool{services.lake};
  std::vector<std::pair<Route, std::vector<std::string>>> routes;
  int port = 0;
  std::jthread listener;
};

HttpServer::HttpServer(Services& services, const Endpoint& endpoint, std::vector<std::string> host_names,
                       const Path& console)
    : parts_(new Parts{services, std::move(host_names), NewServer(endpoint)}) {
  for (const auto group : {QueryRoutes, JobRoutes, ServerRoutes, CatalogRoutes, ReflectionRoutes, IcebergRoutes}) {
    for (const Route& route : group()) parts_->routes.emplace_back(route, Split(route.path, '/'));
  }
  httplib::Server& server = *parts_->server;
  parts_->Handle();
  server.set_mount_point("/", console);
  server.set_default_headers({{"X-Content-Type-Options", "nosniff"}, {"Referrer-Policy", "no-referrer"}});
  // JSON's escapes make a statement longer.
  server.set_payload_max_length(3 * services.limits.statement_mb * kMegabyte);
  server.set_tcp_nodelay(true).set_keep_alive_max_count(SIZE_MAX);
  // The library's SO_REUSEPORT would let two servers share a port unnoticed.
  server.set_socket_options([](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
  // NOLINTNEXTLINE(cppcoreguidelines-owning-memory): the library takes it.
  server.new_task_queue = [] { return new ConnectionThreads(); };
  parts_->port = endpoint.port == 0 ? server.bind_to_any_port(endpoint.host) : endpoint.port;
  if (endpoint.port == 0 ? parts_->port < 0 : !server.bind_to_port(endpoint.host, endpoint.port))
    Fail(ErrorKind::kIo, "Cannot listen on {}:{}. Is the port in use, or the address another machine's?",
         endpoint.HostInUrl(), endpoint.port);
  parts_->listener = std::jthread([&server] { server.listen_after_bind(); });
  server.wait_until_ready();
}

HttpServer::~HttpServer() { parts_->server->stop(); }

int HttpServer::port() const { return parts_->port; }

void HttpServer::Sweep() { parts_->pool.Sweep(Now() - parts_->services.limits.idle_time); }

}  // namespace mirrorlake::server

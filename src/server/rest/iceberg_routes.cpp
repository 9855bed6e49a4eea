// The Iceberg REST catalog. The first name in each path is a reference.

#include "lake/iceberg_catalog.h"
#include "server/core/refusal.h"
#include "server/rest/route.h"

namespace mirrorlake::server {
namespace {

constexpr std::string_view kIcebergBase = "/iceberg/*/v1";

Reply WithCatalog(const Call& call, const std::function<Reply(IcebergCatalog&)>& answer) try {
  return call.pool.Borrow(call.login.user, [&](Connection& connection) {
    IcebergCatalog catalog(connection, call.names.at(0));
    return answer(catalog);
  });
} catch (const Json::exception& failure) {
  Fail(ErrorKind::kInvalid, "The request is not as the protocol has it: {}", failure.what());
}

std::string OnlyLevel(const Json& levels) {
  if (!levels.is_array() || levels.size() != 1)
    Fail(ErrorKind::kUnsupported, "A namespace is one of the lake's schemas, so it has one level");
  return levels[0];
}

catalog::TableName NameIn(const Json& identifier) {
  return {OnlyLevel(identifier.at("namespace")), identifier.at("name")};
}

catalog::TableName NameIn(const Call& call) { return {call.names.at(1), call.names.at(2)}; }

Json NamespaceJson(const std::string& name) { return {{"namespace", {name}}, {"properties", Json::object()}}; }

Reply GetConfig(const Call& call) {
  Json endpoints = Json::array();
  for (const Route& route : IcebergRoutes()) {
    std::string path(route.path.substr(kIcebergBase.size()));
    if (path == "/config" || route.takes_form) continue;
    for (const char* name : {"{namespace}", "{table}"}) {
      if (path.contains('*')) path.replace(path.find('*'), 1, name);
    }
    endpoints.push_back(std::format("{} /v1/{{prefix}}{}", route.method, path));
  }
  return WithCatalog(call, [&](IcebergCatalog&) {
    return Json{{"defaults", Json::object()}, {"overrides", Json::object()}, {"endpoints", endpoints}};
  });
}

/// OAuth's client credentials, which clients send for `credential = name:password`.
Reply PostToken(const Call& call) try {
  if (call.Parameter("grant_type") != "client_credentials")
    return {Json{{"error", "unsupported_grant_type"}, {"error_description", "Only client_credentials is"}}, 400};
  const Login login =
      call.services.logins.LogIn({call.Parameter("client_id"), call.Parameter("client_secret")}, call.address);
  return Json{{"access_token", login.token},
              {"token_type", "bearer"},
              {"issued_token_type", "urn:ietf:params:oauth:token-type:access_token"},
              {"expires_in", (login.expires_ms - NowMillis()) / 1000}};
} catch (const Refusal& refusal) {
  if (refusal.cause() != Refusal::Cause::kUnauthenticated) throw;
  return {Json{{"error", "invalid_client"}, {"error_description", refusal.what()}}, 401};
}

Reply ListNamespaces(const Call& call) {
  return WithCatalog(call, [&](IcebergCatalog& catalog) {
    Json names = Json::array();
    if (const std::string parent = call.Parameter("parent"); !parent.empty()) {
      catalog.FindNamespace(parent);
    } else {
      for (const std::string& name : catalog.Namespaces()) names.push_back(Json::array({name}));
    }
    return Json{{"namespaces", names}};
  });
}

Reply PostNamespace(const Call& call) {
  return WithCatalog(call, [&](IcebergCatalog& catalog) {
    const std::string name = OnlyLevel(call.body.at("namespace"));
    catalog.CreateNamespace(name);
    return NamespaceJson(name);
  });
}

Reply GetNamespace(const Call& call) {
  return WithCatalog(call,
                     [&](IcebergCatalog& catalog) { return NamespaceJson(catalog.FindNamespace(call.names[1])); });
}

Reply DeleteNamespace(const Call& call) {
  return WithCatalog(call, [&](IcebergCatalog& catalog) {
    catalog.DropNamespace(call.names[1]);
    return Reply();
  });
}

Reply ListTables(const Call& call) {
  return WithCatalog(call, [&](IcebergCatalog& catalog) {
    Json identifiers = Json::array();
    for (const auto& [schema, name] : catalog.Tables(call.names[1]))
      identifiers.push_back({{"namespace", Json::array({schema})}, {"name", name}});
    return Json{{"identifiers", identifiers}};
  });
}

Reply PostTable(const Call& call) {
  return WithCatalog(call, [&](IcebergCatalog& catalog) { return catalog.Create(call.names[1], call.body); });
}

Reply GetTable(const Call& call) {
  return WithCatalog(call, [&](IcebergCatalog& catalog) { return catalog.Load(NameIn(call)); });
}

Reply PostCommit(const Call& call) {
  return WithCatalog(call, [&](IcebergCatalog& catalog) { return catalog.Commit(NameIn(call), call.body); });
}

Reply DeleteTable(const Call& call) {
  return WithCatalog(call, [&](IcebergCatalog& catalog) {
    catalog.Drop(NameIn(call));
    return Reply();
  });
}

Reply PostRename(const Call& call) {
  return WithCatalog(call, [&](IcebergCatalog& catalog) {
    catalog.Rename(NameIn(call.body.at("source")), NameIn(call.body.at("destination")));
    return Reply();
  });
}

Reply PostTransaction(const Call& call) {
  return WithCatalog(call, [&](IcebergCatalog& catalog) {
    std::vector<std::pair<catalog::TableName, Json>> requests;
    for (const Json& each : call.body.at("table-changes")) requests.emplace_back(NameIn(each.at("identifier")), each);
    catalog.CommitAll(requests);
    return Reply();
  });
}

}  // namespace

std::vector<Route> IcebergRoutes() {
  constexpr Route::Access kEither = Route::Access::kTokenOrPassword;
  return {{"GET", "/iceberg/*/v1/config", GetConfig, kEither},
          {"POST", "/iceberg/*/v1/oauth/tokens", PostToken, Route::Access::kOpen, /*takes_form=*/true},
          {"GET", "/iceberg/*/v1/namespaces", ListNamespaces, kEither},
          {"POST", "/iceberg/*/v1/namespaces", PostNamespace, kEither},
          {"GET", "/iceberg/*/v1/namespaces/*", GetNamespace, kEither},
          {"DELETE", "/iceberg/*/v1/namespaces/*", DeleteNamespace, kEither},
          {"GET", "/iceberg/*/v1/namespaces/*/tables", ListTables, kEither},
          {"POST", "/iceberg/*/v1/namespaces/*/tables", PostTable, kEither},
          {"GET", "/iceberg/*/v1/namespaces/*/tables/*", GetTable, kEither},
          {"POST", "/iceberg/*/v1/namespaces/*/tables/*", PostCommit, kEither},
          {"DELETE", "/iceberg/*/v1/namespaces/*/tables/*", DeleteTable, kEither},
          {"POST", "/iceberg/*/v1/tables/rename", PostRename, kEither},
          {"POST", "/iceberg/*/v1/transactions/commit", PostTransaction, kEither}};
}

Reply IcebergErrorReply(int status, const std::exception& failure) {
  static const std::map<int, const char*> kTypes = {{400, "BadRequestException"},
                                                    {401, "NotAuthorizedException"},
                                                    {403, "ForbiddenException"},
                                                    {404, "NotFoundException"},
                                                    {409, "CommitFailedException"}};
  const char* type = kTypes.contains(status) ? kTypes.at(status) : "ServiceFailureException";
  if (const auto* own = dynamic_cast<const IcebergError*>(&failure)) type = own->type();
  return {Json{{"error", {{"message", failure.what()}, {"type", type}, {"code", status}}}}, status};
}

}  // namespace mirrorlake::server

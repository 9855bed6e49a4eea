#pragma once

#include <nlohmann/json.hpp>

#include "base/staged_files.h"
#include "catalog/catalog.h"
#include "iceberg/client_commit.h"
#include "lake/lake.h"

namespace mirrorlake {

/// A failure that clients of the Iceberg REST catalog tell from others by the name of its type.
class IcebergError : public Error {
 public:
  IcebergError(ErrorKind kind, const char* type, const std::string& message) : Error(kind, message), type_(type) {}
  const char* type() const { return type_; }

 private:
  const char* type_;
};

/// One reference as an Iceberg catalog, whose namespaces are its schemas, on a connection that runs nothing meanwhile.
/// Each change is a commit and a job. Requests and results are the REST protocol's.
class IcebergCatalog {
 public:
  IcebergCatalog(Connection& connection, const std::string& reference);

  std::vector<std::string> Namespaces() const;
  /// Returns its name as it is spelled in the lake.
  std::string FindNamespace(const std::string& name) const;
  void CreateNamespace(const std::string& name);
  void DropNamespace(const std::string& name);

  std::vector<catalog::TableName> Tables(const std::string& schema) const;
  nlohmann::json Load(const catalog::TableName& name);
  nlohmann::json Create(const std::string& schema, const nlohmann::json& request);
  nlohmann::json Commit(const catalog::TableName& name, const nlohmann::json& request);
  /// Of all tables or of none.
  void CommitAll(const std::vector<std::pair<catalog::TableName, nlohmann::json>>& requests);
  void Rename(const catalog::TableName& from, const catalog::TableName& to);
  /// Its files stay for the other references, until a vacuum finds that none needs them.
  void Drop(const catalog::TableName& name);

 private:
  /// It changes the branch's contents, and writes its files among those staged.
  using Edit = std::function<void(catalog::Contents&, StagedFiles&)>;

  void Change(const std::string& message, const Edit& edit);
  void Update(const catalog::TableName& name, const nlohmann::json& request, catalog::Contents& contents,
              StagedFiles& staged);
  void Put(const catalog::TableName& name, const catalog::ContentPtr& old, iceberg::ClientCommit commit,
           catalog::Contents& contents, StagedFiles& staged);
  iceberg::TableMetadata MetadataOf(const catalog::Content& table);
  void ReserveFieldIds(const iceberg::TableMetadata& before, const iceberg::TableMetadata& after);
  void CheckUnused(const iceberg::TableMetadata& table) const;
  std::string LocationOf(const std::string& uuid) const;

  Connection::Parts& parts_;
  catalog::State state_;  ///< With this object's changes.
  Claims claims_;         ///< Those that the changes make.
};

}  // namespace mirrorlake

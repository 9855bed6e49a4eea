#pragma once

#include "catalog/database.h"

namespace mirrorlake::catalog {

/// Where the files of a shared lake are. Its catalog has this, so that its servers cannot disagree.
struct StorageSettings {
  std::string root;  ///< A folder, or `s3://bucket/prefix`.
  // Empty for Amazon's defaults.
  std::string endpoint;
  std::string region;

  static Schema Tables();
  /// Nothing if the PostgreSQL database holds no lake. It refuses a lake of another format.
  static std::optional<StorageSettings> Read(Database& catalog);
  void Write(Sql& sql) const;
};

}  // namespace mirrorlake::catalog

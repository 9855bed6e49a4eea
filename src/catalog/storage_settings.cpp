#include "catalog/storage_settings.h"

namespace mirrorlake::catalog {

Schema StorageSettings::Tables() {
  return {.name = "lake", .tables = R"sql(
    CREATE SCHEMA mirrorlake;
    CREATE TABLE lake (format_version INTEGER NOT NULL, storage TEXT NOT NULL, s3_endpoint TEXT NOT NULL,
                       s3_region TEXT NOT NULL))sql"};
}

std::optional<StorageSettings> StorageSettings::Read(Database& catalog) {
  if (catalog.Query(FirstText, "SELECT to_regclass('mirrorlake.lake')").at(0).empty()) return std::nullopt;
  CheckFormatVersion(catalog.Query(FirstInteger, "SELECT max(format_version) FROM lake").at(0), catalog.Name());
  const auto read = [](const Row& row) { return StorageSettings{row.Text(0), row.Text(1), row.Text(2)}; };
  return catalog.Query(read, "SELECT storage, s3_endpoint, s3_region FROM lake").at(0);
}

void StorageSettings::Write(Sql& sql) const {
  sql.Execute("INSERT INTO lake VALUES ($1, $2, $3, $4)", kFormatVersion, root, endpoint, region);
}

}  // namespace mirrorlake::catalog

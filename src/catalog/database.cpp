#include "catalog/database.h"

#include <ranges>
#include <regex>

#include "base/error.h"
#include "base/text.h"

namespace mirrorlake::catalog {

void CheckFormatVersion(std::int64_t version, const std::string& where) {
  if (version == kFormatVersion) return;
  Fail(ErrorKind::kUnsupported, "{} has lake format version {}, from {} Mirrorlake; this one reads version {}", where,
       version, version > kFormatVersion ? "a newer" : "an unreleased", kFormatVersion);
}

void CopyRows(const Schema& schema, Database& from, Sql& to) {
  static const std::regex kTable(R"(CREATE TABLE (?:IF NOT EXISTS )?(\w+))");
  const std::string tables = schema.tables + schema.later_tables;
  for (std::sregex_token_iterator table(tables.begin(), tables.end(), kTable, 1), end; table != end; ++table) {
    const auto copy = [&](const Row& row) {
      const auto columns = std::views::iota(0, row.size());
      std::vector<std::string> texts;
      std::vector<Sql::Parameter> values;
      texts.reserve(columns.size());
      for (const int column : columns)
        values.push_back(row.IsNull(column) ? Sql::Parameter() : texts.emplace_back(row.Text(column)));
      const std::string places = Join(columns, ", ", [](int column) { return std::format("${}", column + 1); });
      to.Run(std::format("INSERT INTO {} VALUES ({})", table->str(), places), values, nullptr);
    };
    from.Use([&](Sql& sql) { sql.Run("SELECT * FROM " + table->str(), {}, copy); });
  }
}

}  // namespace mirrorlake::catalog

#include "catalog/notes.h"

#include "base/digest.h"
#include "base/error.h"

namespace mirrorlake::catalog {
namespace {

constexpr int kNotesKept = 10'000;

}  // namespace

Schema Notes::Tables() {
  return {.name = "notes",
          .tables = R"sql(
            CREATE TABLE notes (position INTEGER PRIMARY KEY, subject TEXT UNIQUE, digest TEXT NOT NULL,
                                body TEXT NOT NULL))sql",
          .durability = Schema::Durability::kLatestMayBeLost};
}

std::optional<std::string> Notes::Find(const std::string& subject) try {
  const auto read = [&](const Row& row) {
    const std::string body = row.Text(0);
    return DigestOf(subject, body).Hex() == row.Text(1) ? std::optional(body) : std::nullopt;
  };
  return OnlyOne(database_->Query(read, "SELECT body, digest FROM notes WHERE subject = $1", subject))
      .value_or(std::nullopt);
} catch (const Error&) {
  return std::nullopt;
}

void Notes::Put(const std::string& subject, const std::string& note) try {
  database_->Change([&](Sql& sql) {
    sql.Execute("INSERT OR REPLACE INTO notes VALUES (NULL, $1, $2, $3)", subject, DigestOf(subject, note).Hex(), note);
    sql.Execute("DELETE FROM notes WHERE position IN (SELECT position FROM notes ORDER BY 1 DESC LIMIT -1 OFFSET $1)",
                kNotesKept);
  });
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
}

}  // namespace mirrorlake::catalog

#include "sql/names.h"

#include "base/error.h"
#include "base/text.h"
#include "catalog/catalog.h"

namespace mirrorlake::sql {
namespace {

constexpr std::size_t kMaxNameParts = 3;

}  // namespace

std::vector<std::string> ParseDatasetName(Cursor& cursor) {
  std::vector<std::string> parts = {cursor.ExpectName("the name of a table or a view")};
  while (parts.size() < kMaxNameParts && cursor.Accept("."))
    parts.push_back(cursor.ExpectName("the name of a table or a view"));
  return parts;
}

std::string KeyOfDataset(std::vector<std::string> name) {
  if (name.size() > 1 && EqualsIgnoringCase(name[0], catalog::kCatalogName)) name.erase(name.begin());
  if (name.size() == kMaxNameParts) Fail(ErrorKind::kInvalid, "{} is not in the lake", Join(name, "."));
  return catalog::KeyOf(catalog::ContentKind::kTable, name.size() > 1 ? name[0] : catalog::kMainSchema, name.back());
}

std::string_view AfterViewName(std::string_view statement) {
  Cursor cursor(statement);
  while (!cursor.AtEnd() && !cursor.SeesAny("AS", "(")) cursor.Take();
  const std::size_t start = cursor.token().offset;
  while (!cursor.AtEnd()) cursor.Take();
  return statement.substr(start, cursor.taken_end() - start);
}

}  // namespace mirrorlake::sql

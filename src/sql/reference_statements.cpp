#include "sql/reference_statements.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "sql/names.h"
#include "sql/versions.h"

namespace mirrorlake::sql {
namespace {

using catalog::ReferenceKind;
using catalog::Resolution;
using catalog::Version;

void AcceptSource(Cursor& cursor) {
  if (cursor.Accept("IN")) ExpectSource(cursor);
}

Version AcceptAt(Cursor& cursor) { return cursor.Accept("AT") ? ParseReference(cursor) : Version(); }

CreateReference ParseCreate(Cursor& cursor, ReferenceKind kind) {
  CreateReference create{.kind = kind, .if_not_exists = cursor.Accept("IF NOT EXISTS")};
  create.name = ParseReferenceName(cursor);
  if (cursor.AcceptAny("AT", "FROM")) create.from = ParseReference(cursor);
  return create;
}

DropReference ParseDrop(Cursor& cursor, ReferenceKind kind) {
  DropReference drop{.kind = kind, .if_exists = cursor.Accept("IF EXISTS")};
  drop.name = ParseReferenceName(cursor);
  if (!cursor.Accept("FORCE") && cursor.Accept("AT")) {
    cursor.Expect("COMMIT");
    drop.at_commit = ParseReferenceName(cursor);
  }
  return drop;
}

AssignReference ParseAssign(Cursor& cursor, ReferenceKind kind) {
  AssignReference assign{.kind = kind, .name = ParseReferenceName(cursor)};
  cursor.Expect("ASSIGN");
  assign.to = ParseReference(cursor);
  return assign;
}

void ParseOnConflict(Cursor& cursor, MergeBranch& merge) {
  std::set<Resolution> named;
  const auto parse_resolution = [&] {
    if (!cursor.SeesAny("OVERWRITE", "DISCARD", "CANCEL")) cursor.FailExpecting("OVERWRITE, DISCARD or CANCEL");
    const Token word = cursor.Take();
    const Resolution kept = word.Is("DISCARD") ? Resolution::kDiscard : Resolution::kCancel;
    const Resolution resolution = word.Is("OVERWRITE") ? Resolution::kOverwrite : kept;
    if (!named.insert(resolution).second) Fail(ErrorKind::kInvalid, "ON CONFLICT names {} twice", word.text);
    return resolution;
  };
  merge.resolutions.usual = parse_resolution();
  while (cursor.Accept("EXCEPT")) {
    const Resolution resolution = parse_resolution();
    for (bool has_more = true; has_more; has_more = cursor.Accept(",")) {
      const std::vector<std::string> name = ParseDatasetName(cursor);
      if (!merge.resolutions.by_key.try_emplace(KeyOfDataset(name), Join(name, "."), resolution).second)
        Fail(ErrorKind::kInvalid, "ON CONFLICT names {} twice", Join(name, "."));
    }
  }
}

MergeBranch ParseMerge(Cursor& cursor) {
  MergeBranch merge{.is_dry_run = cursor.Accept("DRY RUN")};
  merge.source = ParseReferenceName(cursor);
  if (cursor.Accept("INTO")) merge.target = ParseReferenceName(cursor);
  AcceptSource(cursor);
  if (cursor.Accept("ON")) {
    cursor.Expect("CONFLICT");
    ParseOnConflict(cursor, merge);
  }
  if (cursor.SeesAny("DRY RUN")) Fail(ErrorKind::kInvalid, "DRY RUN comes before the branch: MERGE BRANCH DRY RUN ...");
  return merge;
}

std::optional<ReferenceStatement> ParseShow(Cursor& cursor) {
  // DuckDB's SHOW takes the name of a table, whose schema may be called `log`.
  if (Cursor ahead = cursor; ahead.Take().IsName() && ahead.SeesAny(".")) return std::nullopt;
  if (cursor.Accept("BRANCHES")) return ShowReferences{ReferenceKind::kBranch};
  if (cursor.Accept("TAGS")) return ShowReferences{ReferenceKind::kTag};
  if (cursor.AcceptAny("LOG", "LOGS")) return ShowLog{AcceptAt(cursor)};
  if (cursor.Accept("DIFF")) return ShowDiff{.before = ParseReference(cursor), .after = ParseReference(cursor)};
  if (!cursor.Accept("CREATE")) return std::nullopt;
  if (!cursor.SeesAny("TABLE", "VIEW")) cursor.FailExpecting("TABLE or VIEW");
  const auto kind = cursor.Take().Is("VIEW") ? catalog::ContentKind::kView : catalog::ContentKind::kTable;
  return ShowCreate{.kind = kind, .dataset = ParseDatasetName(cursor), .version = AcceptAt(cursor)};
}

std::optional<ReferenceStatement> ParseBody(Cursor& cursor) {
  if (cursor.Accept("MERGE BRANCH")) return ParseMerge(cursor);
  const Token verb = cursor.Take();
  if (verb.Is("SHOW")) return ParseShow(cursor);
  if (verb.Is("USE")) return SeesReference(cursor) ? std::optional(UseReference{ParseReference(cursor)}) : std::nullopt;
  if (!cursor.SeesAny("BRANCH", "TAG")) return std::nullopt;
  const ReferenceKind kind = cursor.Take().Is("TAG") ? ReferenceKind::kTag : ReferenceKind::kBranch;
  if (verb.Is("CREATE")) return ParseCreate(cursor, kind);
  if (verb.Is("DROP")) return ParseDrop(cursor, kind);
  if (verb.Is("ALTER")) return ParseAssign(cursor, kind);
  return std::nullopt;
}

}  // namespace

std::optional<ReferenceStatement> ParseReferenceStatement(Cursor cursor) {
  std::optional<ReferenceStatement> statement = ParseBody(cursor);
  if (!statement) return statement;
  AcceptSource(cursor);
  cursor.ExpectEnd();
  return statement;
}

std::optional<EngineStatement> ParseShowDatasets(Cursor cursor) {
  const bool only_views = cursor.Accept("SHOW VIEWS");
  if (!only_views && !cursor.Accept("SHOW TABLES")) return std::nullopt;
  bool is_ours = only_views || cursor.SeesAny("AT", "IN");
  EngineStatement query{{.context = AcceptAt(cursor)}};
  query.sql = std::format(
      "SELECT table_schema AS {}, table_name AS {} FROM information_schema.tables WHERE table_catalog = '{}'{}",
      only_views ? "VIEW_PATH" : "TABLE_SCHEMA", only_views ? "VIEW_NAME" : "TABLE_NAME", catalog::kCatalogName,
      only_views ? " AND table_type = 'VIEW'" : "");
  if (cursor.AcceptAny("FROM", "IN")) {
    const std::vector<std::string> path = ParseDatasetName(cursor);
    if (path.size() > 1 || !EqualsIgnoringCase(path[0], catalog::kCatalogName))
      query.sql += std::format(" AND lower(table_schema) = lower({})", Quote(path.back(), '\''));
  }
  if (cursor.Accept("LIKE")) {
    query.sql += " AND table_name ILIKE " + Quote(cursor.ExpectString("a pattern"), '\'');
    is_ours = true;
  }
  if (!is_ours) return std::nullopt;
  cursor.ExpectEnd();
  query.sql += " ORDER BY ALL";
  return query;
}

}  // namespace mirrorlake::sql

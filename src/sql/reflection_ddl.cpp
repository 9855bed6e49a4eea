#include "sql/reflection_ddl.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "sql/if_not_exists.h"
#include "sql/layout_clauses.h"
#include "sql/names.h"
#include "sql/versions.h"

namespace mirrorlake::sql {
namespace {

using catalog::MeasureKind;
using catalog::ReflectionKind;

ReflectionKind ParseKind(Cursor& cursor) {
  if (cursor.Accept("RAW")) return ReflectionKind::kRaw;
  if (cursor.Accept("AGGREGATE")) return ReflectionKind::kAggregation;
  cursor.FailExpecting("RAW or AGGREGATE");
}

MeasureKind ParseMeasureKind(Cursor& cursor) {
  using enum MeasureKind;
  if (cursor.Accept("APPROX COUNT DISTINCT")) return kApproximateDistinct;
  if (cursor.SeesAny("COUNT DISTINCT")) cursor.FailExpecting("EXACT or APPROXIMATE before COUNT DISTINCT");
  for (const MeasureKind kind : {kCount, kSum, kMin, kMax, kVariance, kApproximateDistinct, kExactDistinct}) {
    if (cursor.Accept(NameOf(kind))) return kind;
  }
  cursor.FailExpecting(cursor.SeesAny("AVG")
                           ? "SUM and COUNT, which together answer AVG"
                           : "COUNT, SUM, MIN, MAX, VARIANCE, EXACT COUNT DISTINCT or APPROXIMATE COUNT DISTINCT");
}

catalog::Measure ParseMeasure(Cursor& cursor) {
  catalog::Measure measure{.column = cursor.ExpectName("a column")};
  if (cursor.Accept("( )") || !cursor.SeesAny("(")) return measure;
  cursor.List([&] {
    const MeasureKind kind = ParseMeasureKind(cursor);
    if (std::ranges::count(measure.kinds, kind) == 0) measure.kinds.push_back(kind);
  });
  return measure;
}

catalog::Dimension ParseDimension(Cursor& cursor) {
  catalog::Dimension dimension{.column = cursor.ExpectName("a column")};
  dimension.by_day = cursor.Accept("BY");
  if (dimension.by_day) cursor.Expect("DAY");
  return dimension;
}

void ParseAggregation(Cursor& cursor, catalog::ReflectionDefinition& definition) {
  if (!cursor.SeesAny("DIMENSIONS", "MEASURES")) cursor.FailExpecting("DIMENSIONS or MEASURES");
  const auto accept_list = [&](std::string_view keyword, auto& items, const auto& parse_item) {
    if (!items.empty() || !cursor.Accept(keyword)) return false;
    if (!cursor.Accept("( )")) cursor.List([&] { items.push_back(parse_item(cursor)); });
    return true;
  };
  while (accept_list("DIMENSIONS", definition.dimensions, ParseDimension) ||
         accept_list("MEASURES", definition.measures, ParseMeasure)) {
  }
  if (definition.dimensions.empty() && definition.measures.empty()) {
    Fail(ErrorKind::kInvalid, "An aggregate reflection needs a dimension or a measure");
  }
}

CreateReflection ParseCreate(Cursor& cursor) {
  CreateReflection create;
  catalog::ReflectionDefinition& definition = create.definition;
  if (cursor.Accept("OR REPLACE")) create.on_existing = OnExisting::kReplace;
  definition.kind = cursor.Accept("EXTERNAL") ? ReflectionKind::kExternal : ParseKind(cursor);
  cursor.Expect("REFLECTION");
  create.on_existing = ParseIfNotExists(cursor, create.on_existing);
  if (cursor.SeesAny("USING")) cursor.FailExpecting("a name for the reflection");
  create.name = cursor.ExpectName("a name for the reflection");
  cursor.Expect("USING");
  if (definition.kind == ReflectionKind::kExternal) {
    create.target = ParseDatasetName(cursor);
    definition.trusted = cursor.Accept("TRUSTED");
    create.is_async = cursor.Accept("ASYNC");
    cursor.ExpectEnd("TRUSTED");
    return create;
  }
  if (definition.kind == ReflectionKind::kAggregation) {
    ParseAggregation(cursor, definition);
  } else {
    cursor.Expect("DISPLAY");
    if (!cursor.Accept("( * )")) definition.display = ParseColumns(cursor);
  }
  while (AcceptLayoutClause(cursor, definition.layout)) {
  }
  create.is_async = cursor.Accept("ASYNC");
  if (!create.is_async) cursor.ExpectEnd("PARTITION BY, LOCALSORT BY, LAYOUT BY WORKLOAD, ASYNC");
  return create;
}

std::string ParseNameOrId(Cursor& cursor) {
  return cursor.ExpectName("a reflection's name, or its id in double quotes");
}

DropReflection ParseDrop(Cursor& cursor) {
  cursor.Expect("REFLECTION");
  DropReflection drop{.if_exists = cursor.Accept("IF EXISTS")};
  drop.name_or_id = ParseNameOrId(cursor);
  return drop;
}

SetAcceleration ParseAcceleration(Cursor& cursor) {
  const bool enabled = cursor.Take().Is("ENABLE");
  if (cursor.Accept("REFLECTION")) return {.enabled = enabled, .name_or_id = ParseNameOrId(cursor)};
  const ReflectionKind kind = ParseKind(cursor);
  cursor.Expect("ACCELERATION");
  return {.kind = kind, .enabled = enabled};
}

RenameReflection ParseRename(Cursor& cursor) {
  RenameReflection rename{ParseNameOrId(cursor)};
  cursor.Expect("TO");
  rename.new_name = cursor.ExpectName("a name for the reflection");
  return rename;
}

std::string ParseDuration(Cursor& cursor) { return cursor.ExpectString("a length of time, such as '10 minutes'"); }

SetRefresh ParseRefreshRule(Cursor& cursor) {
  using enum catalog::RefreshRule::Kind;
  SetRefresh rule;
  if (cursor.Accept("ON CHANGE")) {
    rule = {kOnChange};
  } else if (cursor.Accept("EVERY")) {
    rule = {kPeriod, ParseDuration(cursor)};
  } else if (cursor.Accept("SCHEDULE")) {
    rule = {kSchedule, cursor.ExpectString("a cron expression, such as '0 8 * * *'")};
  } else if (cursor.Accept("NEVER")) {
    rule = {kNever};
  } else {
    cursor.FailExpecting("ON CHANGE, EVERY, SCHEDULE or NEVER");
  }
  if (!cursor.Accept("EXPIRE")) {
    cursor.ExpectEnd("EXPIRE");
  } else if (cursor.Accept("AFTER")) {
    rule.expiry = ParseDuration(cursor);
  } else if (!cursor.Accept("NEVER")) {
    cursor.FailExpecting("AFTER or NEVER");
  }
  return rule;
}

RouteReflections ParseRoute(Cursor& cursor) {
  cursor.Accept("ALL");
  cursor.Expect("REFLECTIONS");
  cursor.Expect("TO");
  if (cursor.AcceptAny("DEFAULT ENGINE", "DEFAULT QUEUE")) return {};
  cursor.Refuse("QUEUE");
  cursor.Expect("ENGINE");
  return {Lowercase(cursor.ExpectName("the name of an engine"))};
}

decltype(ReflectionStatement::action) ParseAction(Cursor& cursor) {
  if (cursor.Accept("ROUTE")) return ParseRoute(cursor);
  if (cursor.Accept("CREATE")) return ParseCreate(cursor);
  if (cursor.Accept("DROP")) return ParseDrop(cursor);
  if (cursor.SeesAny("ENABLE", "DISABLE")) return ParseAcceleration(cursor);
  if (cursor.Accept("RENAME REFLECTION")) return ParseRename(cursor);
  if (cursor.Accept("SET REFRESH")) return ParseRefreshRule(cursor);
  if (cursor.Accept("RESET REFRESH")) return SetRefresh{};
  if (cursor.Accept("SET MAX STALENESS")) return SetMaxStaleness{ParseDuration(cursor)};
  if (cursor.Accept("RESET MAX STALENESS")) return SetMaxStaleness{};
  if (!cursor.Accept("REFRESH"))
    cursor.FailExpecting("CREATE, DROP, ENABLE, DISABLE, REFRESH, SET REFRESH or SET MAX STALENESS");
  cursor.Expect("REFLECTIONS");
  return RefreshReflections{.is_async = cursor.Accept("ASYNC")};
}

/// Whether a name and one of our actions follow, rather than what DuckDB's own ALTER TABLE or ALTER VIEW takes.
bool SeesReflectionAction(Cursor cursor) {
  cursor.Take();
  while (cursor.Accept(".")) cursor.Take();
  AcceptVersionClause(cursor);
  for (const char* layout_change : {"LOCALSORT BY", "DROP LOCALSORT", "CLUSTER BY", "DROP CLUSTERING KEY",
                                    "ADD PARTITION FIELD", "DROP PARTITION FIELD"}) {
    if (cursor.SeesAny(layout_change))
      Fail(ErrorKind::kUnsupported,
           "{} is not supported; to change a table's layout, use CREATE OR REPLACE TABLE ... AS", layout_change);
  }
  if (cursor.SeesAny("LAYOUT BY WORKLOAD"))
    Fail(ErrorKind::kInvalid, "To lay a table out, use OPTIMIZE TABLE ... LAYOUT BY WORKLOAD");
  // With no name after them, these are about a column that is called "reflection".
  if (cursor.Accept("RENAME REFLECTION")) return !cursor.SeesAny("TO", ".");
  if (cursor.Accept("DROP REFLECTION")) return !cursor.AtEnd() && !cursor.SeesAny("CASCADE", "RESTRICT", ".");
  return cursor.SeesAny("CREATE", "ENABLE", "DISABLE", "REFRESH", "ROUTE", "SET REFRESH", "RESET REFRESH", "SET MAX",
                        "RESET MAX");
}

}  // namespace

std::optional<ReflectionStatement> ParseReflectionDdl(Cursor cursor) {
  if (cursor.Accept("SOURCE")) {
    ReflectionStatement statement{.dataset = {Lowercase(cursor.ExpectName("the name of a source"))},
                                  .is_of_source = true};
    if (!cursor.SeesAny("SET", "RESET", "REFRESH"))
      cursor.FailExpecting("SET REFRESH, SET MAX STALENESS, RESET or REFRESH REFLECTIONS");
    statement.action = ParseAction(cursor);
    cursor.ExpectEnd();
    return statement;
  }
  if (cursor.SeesAny("SPACE", "FOLDER"))
    Fail(ErrorKind::kUnsupported, "ALTER SPACE and ALTER FOLDER are not supported; ROUTE each table or view");
  const bool is_ours =
      cursor.AcceptAny("TABLE", "VIEW") ? SeesReflectionAction(cursor) : cursor.AcceptAny("DATASET", "PDS", "VDS");
  if (!is_ours) return std::nullopt;
  ReflectionStatement statement{.dataset = ParseDatasetName(cursor), .context = ParseContext(cursor)};
  if (statement.context.as_of)
    Fail(ErrorKind::kInvalid, "A reflection is on a branch, a tag or a commit, not at a timestamp");
  statement.action = ParseAction(cursor);
  cursor.ExpectEnd();
  return statement;
}

}  // namespace mirrorlake::sql

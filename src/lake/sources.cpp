#include "lake/sources.h"

#include "base/overloaded.h"
#include "base/text.h"
#include "catalog/sources.h"
#include "lake/statement_context.h"
#include "lake/system_columns.h"

namespace mirrorlake::lake {
namespace {

/// A vacuum would take the files of a warehouse there, and a second SQLite in this process would break the locks.
void CheckOutside(const Home& home, const catalog::Source& source) {
  const std::string place = source.Option(source.type == catalog::SourceType::kSqlite ? "path" : "warehouse");
  std::error_code unknown;
  const Path path = place.starts_with('/') ? std::filesystem::weakly_canonical(place, unknown) : PathOf(place);
  if (IsWithin(path, home.folder()) || IsWithin(path, home.storage().root))
    Fail(ErrorKind::kInvalid, "A source cannot use {}: it is inside the lake's folder", place);
}

std::string Create(const Home& home, catalog::Catalog& catalog, engine::Session& session,
                   const sql::CreateSource& create) {
  catalog::Source source = create.source;
  source.Complete();
  CheckOutside(home, source);
  const auto is_schema =
      session.Resolve({}).contents.Find(catalog::KeyOf(catalog::ContentKind::kSchema, source.name, ""));
  if (is_schema || session.IsAttached(source.name))
    Fail(ErrorKind::kInvalid, "A source cannot be named {}, as a {} is", source.name,
         is_schema ? "schema" : "database");
  const bool replaces = create.on_existing == sql::OnExisting::kReplace;
  if (replaces || !catalog.sources().List()->contains(source.name)) {
    const std::size_t tables = session.ListTables(source, {}).size();
    if (catalog.store().PutSource(source, replaces))
      return std::format("Source {} created: {} {}", source.name, tables, tables == 1 ? "table" : "tables");
  }
  std::string taken = "There already is a source named " + source.name;
  if (create.on_existing == sql::OnExisting::kFail) throw Error(ErrorKind::kInvalid, taken);
  return taken;
}

std::string Drop(catalog::Catalog& catalog, engine::Session& session, const sql::DropSource& drop) {
  if (session.SourceOf({}) == drop.name)
    Fail(ErrorKind::kInvalid, "Cannot drop source {}, which is in use; USE lake first", drop.name);
  if (catalog.store().DropSource(drop.name)) return std::format("Source {} dropped", drop.name);
  std::string missing = "There is no source named " + drop.name;
  if (!drop.if_exists) throw Error(ErrorKind::kInvalid, missing);
  return missing;
}

/// No pattern matches the first, which is there to give the types.
std::string RowsOf(const std::vector<catalog::TableName>& tables) {
  std::string rows = "VALUES (NULL::VARCHAR, NULL::VARCHAR)";
  for (const auto& [schema, name] : tables) rows += std::format(", ({}, {})", Literal(schema), Literal(name));
  return rows;
}

/// A query for the schemas and names. A place of one part is a catalog, or a schema of the lake.
std::string DatasetsIn(const std::vector<std::string>& place, bool only_views) {
  const auto is_there = [&](const char* catalog, const char* schema) {
    const auto is = [](const char* column, const std::string& name) {
      return std::format("lower({}) = lower({})", column, Literal(name));
    };
    return std::format("({} AND {}{})", is(catalog, place.size() == 2 ? place[0] : catalog::kCatalogName),
                       is(schema, place.back()), place.size() == 2 ? "" : " OR " + is(catalog, place[0]));
  };
  return std::format(
      "SELECT table_schema, table_name FROM information_schema.tables WHERE {}{} UNION ALL SELECT NULL, error({}) "
      "WHERE NOT EXISTS (FROM information_schema.schemata WHERE {})",
      is_there("table_catalog", "table_schema"), only_views ? " AND table_type = 'VIEW'" : "",
      Literal("There is no schema or source named " + Join(place, ".")), is_there("catalog_name", "schema_name"));
}

}  // namespace

std::string RunSourceStatement(const Home& home, catalog::Catalog& catalog, engine::Session& session,
                               const sql::SourceStatement& statement) {
  CheckOutsideTransaction(session, "Sources cannot be changed");
  return std::visit(Overloaded{[&](const sql::CreateSource& create) { return Create(home, catalog, session, create); },
                               [&](const sql::DropSource& drop) { return Drop(catalog, session, drop); }},
                    statement);
}

sql::EngineStatement QueryFor(catalog::Catalog& catalog, engine::Session& session, const sql::ShowDatasets& show) {
  std::vector<std::string> place = show.place;
  if (place.size() > 2) Fail(ErrorKind::kInvalid, "{} is no schema", Join(place, "."));
  const std::string first = place.empty() ? session.SourceOf({}) : Lowercase(place[0]);
  sql::EngineStatement query;
  std::string rows;
  if (catalog.sources().List()->contains(first)) {
    catalog::Version version = show.version;
    version.source = first;
    std::vector<catalog::TableName> tables = session.ListTables(catalog.sources().Get(first), version);
    std::erase_if(tables, [&](const catalog::TableName& table) {
      return show.only_views || (place.size() == 2 && !EqualsIgnoringCase(table.schema, place[1]));
    });
    rows = RowsOf(tables);
  } else if (first == "sys" && place.size() == 1) {
    rows = RowsOf(show.only_views ? std::vector<catalog::TableName>() : session.ListSystemTables());
  } else if (show.as_written) {
    return {{.sql = *show.as_written}};
  } else {
    query.context = show.version;
    rows = DatasetsIn(place.empty() ? std::vector<std::string>{catalog::kCatalogName} : place, show.only_views);
  }
  query.sql = std::format("SELECT s AS {}, n AS {} FROM ({}) t(s, n) WHERE n ILIKE {} ORDER BY ALL",
                          show.only_views ? "VIEW_PATH" : "TABLE_SCHEMA", show.only_views ? "VIEW_NAME" : "TABLE_NAME",
                          rows, Literal(show.pattern.value_or("%")));
  return query;
}

SystemTable SourcesTable() {
  using enum SystemTable::Type;
  using catalog::Source;
  const auto list = [](const SystemView& view) {
    std::vector<Source> sources = view.catalog.store().GetSources();
    for (Source& source : sources) {
      if (view.user.role != catalog::Role::kAdmin) source.options.clear();
    }
    return sources;
  };
  return TableOf<Source>("sources", list,
                         {{"source_name", kText, &Source::name},
                          {"type", kText, [](const Source& source) { return std::string(NameOf(source.type)); }},
                          {"options", kMap, &Source::options}});
}

}  // namespace mirrorlake::lake

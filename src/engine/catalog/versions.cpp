#include "engine/catalog/versions.h"

#include <duckdb/common/exception/conversion_exception.hpp>
#include <duckdb/parser/qualified_name.hpp>
#include <duckdb/planner/tableref/bound_at_clause.hpp>

#include "catalog/history.h"
#include "catalog/sources.h"
#include "engine/common/statement_state.h"
#include "sql/dialect.h"
#include "sql/versions.h"

namespace mirrorlake::engine {
namespace {

catalog::Version VersionOf(const BoundAtClause& at) {
  const Value& value = at.GetValue();
  if (value.IsNull()) throw BinderException("AT (%s => NULL) names no version", at.Unit());
  if (StringUtil::CIEquals(at.Unit(), "timestamp")) return {.as_of = value.ToString()};
  if (value.type().IsIntegral()) return {.snapshot = value.ToString()};
  return sql::ParseVersion(value.ToString());
}

/// The version that made the snapshot, so it has the columns of that time.
Found FindSnapshot(LakeTransaction& transaction, const catalog::State& head, const catalog::ContentPtr& table,
                   const string& snapshot) {
  if (table->kind != catalog::ContentKind::kTable)
    Fail(ErrorKind::kInvalid, "{} is a view, and only tables have snapshots; use AT COMMIT or AT TIMESTAMP",
         table->FullName());
  OpenLake& lake = transaction.lake();
  Found found;
  const auto visit = [&](const catalog::TableVersion& version, const catalog::State& state) {
    const auto opened = iceberg::Table::Open(lake.storage().files, lake.storage().root / version.table->definition);
    const iceberg::TableMetadata& metadata = opened->metadata();
    if (metadata.snapshots.empty() || std::to_string(static_cast<int64_t>(metadata.Current().id)) != snapshot)
      return true;
    catalog::State detached = state;
    detached.reference = {
        .name = state.reference.commit, .kind = catalog::ReferenceKind::kCommit, .commit = state.reference.commit};
    detached.reflections = std::make_shared<const std::vector<catalog::Reflection>>();
    found = {transaction.Adopt(std::move(detached)).reference.name, version.table};
    return metadata.Current().schema_id != metadata.schema.id;
  };
  catalog::WalkVersions(lake.catalog(), head, table, visit);
  if (found.content) return found;
  Fail(ErrorKind::kInvalid, "{} has no snapshot {} in the history of {}, or VACUUM has expired it", table->FullName(),
       snapshot, head.reference.name);
}

}  // namespace

VersionedName VersionedName::Of(const string& written, optional_ptr<BoundAtClause> at) {
  return WithDuckErrors([&] {
    sql::VersionedName split = sql::SplitName(written);
    return VersionedName{std::move(split.name), at ? VersionOf(*at) : std::move(split.version)};
  });
}

int64_t MicrosOf(ClientContext& context, const string& timestamp) {
  Value time;
  string problem;
  if (!Value(timestamp).TryCastAs(context, LogicalType::TIMESTAMP_TZ, time, &problem) || time.IsNull() ||
      !problem.empty())
    throw ConversionException("'%s' is not a timestamp, such as '2024-01-31 08:00:00'", timestamp);
  return time.GetValueUnsafe<int64_t>();
}

const catalog::State& Resolve(ClientContext& context, const catalog::Version& version) {
  LakeTransaction& transaction = LakeTransaction::Of(context);
  string name = transaction.InUse(version.source);
  if (version.IsDefault()) return transaction.StateOf(name);
  StatementState& statement = CurrentStatement(context);
  ++statement.versions_named;
  if (catalog::IsSourceReference(version.name))
    throw CatalogException("There is no branch or tag named %s; for one of a source's, write IN and the source",
                           version.name);
  if (!version.name.empty())
    name = version.source.empty() ? version.name : catalog::SourceReference(version.source, version.name);
  const catalog::State& state = transaction.StateOf(name, version.kind);
  if (!version.as_of) return state;
  const int64_t time_us = MicrosOf(context, *version.as_of);
  string& commit = statement.commits_as_of[{state.reference.commit, time_us}];
  if (commit.empty())
    commit = WithDuckErrors([&] {
               catalog::Catalog& catalog = transaction.lake().catalog();
               return version.source.empty() ? CommitAsOf(catalog, state.reference.commit, time_us)
                                             : catalog.sources().CommitAsOf(state, time_us);
             }).value_or("");
  if (commit.empty())
    throw CatalogException("%s has no commit as old as %s", catalog::NameInSource(state.reference.name),
                           *version.as_of);
  return transaction.StateOf(commit, catalog::ReferenceKind::kCommit);
}

Found Find(ClientContext& context, catalog::Version version, const string& key) {
  LakeTransaction& transaction = LakeTransaction::Of(context);
  version.source = catalog::SourceOfKey(key);
  // The version of a view is handed down to all its tables, though some have no branches.
  const bool has_none =
      !version.source.empty() && transaction.InUse(version.source) == catalog::SourceReference(version.source);
  if (has_none && CurrentStatement(context).first_view)
    version = {.snapshot = version.snapshot, .source = version.source};
  const catalog::State& state = Resolve(context, version);
  if (!version.snapshot) return {state.reference.name, transaction.Find(state.reference.name, key)};
  return WithDuckErrors([&] {
    const catalog::ContentPtr table = state.contents.Find(key);
    if (!table || version.source.empty())
      return table ? FindSnapshot(transaction, state, table, *version.snapshot) : Found();
    const auto earlier = std::make_shared<catalog::Content>(*table);
    earlier->definition = iceberg::AtSnapshot(table->definition, *version.snapshot);
    return Found{state.reference.name, earlier, /*is_past=*/true};
  });
}

CatalogEntry& EntryNamed(ClientContext& context, const TableFunctionBindInput& call, const string& written) {
  auto name = duckdb::QualifiedName::Parse(written);
  Binder::BindSchemaOrCatalog(context, name.catalog, name.schema);
  std::optional<BoundAtClause> own;
  if (call.named_parameters.contains("version")) own.emplace("VERSION", call.named_parameters.at("version"));
  optional_ptr<Binder> binder = call.binder;
  const EntryLookupInfo lookup(CatalogType::TABLE_ENTRY, name.name,
                               own ? &*own : binder->EntryRetriever().GetAtClause(), QueryErrorContext());
  return Catalog::GetEntry(context, name.catalog, name.schema, lookup);
}

}  // namespace mirrorlake::engine

#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>

#include "base/text.h"
#include "catalog/sources.h"
#include "engine/accelerate/read_workload.h"
#include "engine/accelerate/settings.h"
#include "engine/catalog/lake_catalog.h"
#include "engine/catalog/versions.h"
#include "engine/expression/types.h"
#include "engine/result_rows.h"
#include "engine/session_parts.h"

namespace mirrorlake::engine {
namespace {

std::vector<DatasetColumn> ColumnsOf(ClientContext& context, CatalogEntry& entry) {
  ViewColumnInfo info;
  if (entry.type == CatalogType::VIEW_ENTRY) {
    auto& view = entry.Cast<ViewCatalogEntry>();
    view.BindView(context, BindViewAction::FORCE_REBIND);
    info = *view.GetColumnInfo();
    std::copy_n(view.aliases.begin(), std::min(view.aliases.size(), info.names.size()), info.names.begin());
    QueryResult::DeduplicateColumns(info.names);
  } else {
    info = {entry.Cast<TableCatalogEntry>().GetTypes(), entry.Cast<TableCatalogEntry>().GetColumns().GetColumnNames()};
  }
  std::vector<DatasetColumn> columns;
  for (idx_t i = 0; i < info.names.size(); ++i) {
    const LogicalType& type = info.types[i];
    columns.push_back({info.names[i], ToAlgebra(type), ResultColumnOf(info.names[i], type)});
  }
  return columns;
}

/// Empty unless a catalog by that name is a source.
string SourceNamed(ClientContext& context, const string& catalog_name) {
  const auto found = Catalog::GetCatalogEntry(context, catalog_name);
  const bool is_source =
      found && found->GetName() != kCatalogName && found.get_mutable()->GetCatalogType() == kStorageType;
  return is_source ? found->GetName() : "";
}

/// The catalog and the schema that a name gives, each empty if it gives none.
std::pair<string, string> PlaceOf(ClientContext& context, const std::vector<std::string>& name) {
  string catalog_name = name.size() > 2 ? name[0] : INVALID_CATALOG;
  string schema_name = name.size() > 1 ? name[name.size() - 2] : INVALID_SCHEMA;
  Binder::BindSchemaOrCatalog(context, catalog_name, schema_name);
  return {catalog_name, schema_name};
}

}  // namespace

Session::Session(Database& database, const std::string& reference, const catalog::User& user)
    : parts_(std::make_unique<Parts>(*database.parts_, reference, user)) {}

Session::~Session() = default;

const Storage& Session::storage() const { return parts_->lake.storage(); }

std::string& Session::reference() { return parts_->state->reference; }

const catalog::User& Session::user() const { return parts_->state->user; }

std::unique_ptr<Rows> Session::Run(const std::string& sql, const RunOptions& options, catalog::Job& job) {
  const auto run = [&](bool describes_anew) -> std::unique_ptr<Rows> {
    StatementState& statement = parts_->Begin();
    statement.layout = options.layout;
    if (options.study != nullptr) {
      statement.lesson_for = [&context = parts_->context, &study = *options.study, sql](const TablePtr& table) {
        return ReadWorkload(context, study, table, OriginOf(context, sql, *table));
      };
    }
    statement.may_use_reflections = options.may_use_reflections;
    statement.is_last = options.is_last;
    statement.engine = EngineSetting(parts_->context);
    statement.describes_anew = describes_anew;
    statement.arguments = options.arguments;
    statement.reader = options.reader;
    unique_ptr<QueryResult> result = parts_->Run(sql, job);
    if (!result) return nullptr;
    std::unique_ptr<RowStream> rows = RowsOf(parts_->context, std::move(result));
    if (options.reader == nullptr) return rows;
    (*options.reader)(*rows);
    return nullptr;
  };
  try {
    return run(/*describes_anew=*/false);
  } catch (const Error& error) {
    const StatementState& failed = *parts_->state->statement;
    if (error.kind() != ErrorKind::kInvalid || failed.is_planned || !failed.has_remembered_columns) throw;
    try {
      return run(/*describes_anew=*/true);
    } catch (const Error& again) {
      // A typo is the likelier cause, so a database that is down must not hide it.
      throw Error(again.kind() == ErrorKind::kIo && !parts_->state->statement->is_planned ? error : again);
    }
  }
}

std::vector<catalog::Profile::Verdict> Session::ExplainReflections(const std::string& query) {
  const auto statements = parts_->Parse("EXPLAIN " + query);
  if (statements.size() != 1 || statements[0]->Cast<ExplainStatement>().explain_type != ExplainType::EXPLAIN_STANDARD) {
    Fail(ErrorKind::kInvalid, "EXPLAIN REFLECTIONS takes one query, and does not run it");
  }
  parts_->Begin().wants_verdicts = true;
  catalog::Job unused;
  parts_->Run("EXPLAIN " + query, unused);
  return std::move(parts_->state->statement->profile.verdicts);
}

std::vector<std::string> Session::DamagedMaterializations() const {
  return parts_->state->statement->damaged_materializations;
}

catalog::ContentPtr Session::FindDataset(const std::vector<std::string>& name) {
  catalog::ContentPtr dataset;
  parts_->Inspect([&] {
    ClientContext& context = parts_->context;
    const auto [catalog_name, schema_name] = PlaceOf(context, name);
    CatalogEntry& entry =
        Catalog::GetEntry(context, catalog_name, schema_name, {CatalogType::TABLE_ENTRY, name.back()});
    if (entry.ParentCatalog().GetCatalogType() == kStorageType) {
      dataset = LakeTransaction::Of(context).Find(catalog::KeyIn(SourceNamed(context, entry.ParentCatalog().GetName()),
                                                                 catalog::ContentKind::kTable,
                                                                 entry.ParentSchema().name, entry.name));
    }
    if (!dataset) throw BinderException("%s is not a table or view of the lake", Join(name, "."));
  });
  return dataset;
}

std::string Session::SourceOf(const std::vector<std::string>& name) {
  string source;
  if (parts_->lake.catalog().sources().List()->empty()) return source;
  parts_->Inspect([&] {
    const string catalog_name = PlaceOf(parts_->context, name).first;
    source = SourceNamed(parts_->context,
                         catalog_name.empty() ? DatabaseManager::GetDefaultDatabase(parts_->context) : catalog_name);
  });
  return source;
}

void Session::CheckInLake(const std::vector<std::string>& name) {
  if (!SourceOf(name).empty()) return;
  parts_->Inspect([&] {
    ClientContext& context = parts_->context;
    auto [catalog_name, schema_name] = PlaceOf(context, name);
    const optional_ptr<CatalogEntry> entry = Catalog::GetEntry(
        context, catalog_name, schema_name, {CatalogType::TABLE_ENTRY, name.back()}, OnEntryNotFound::RETURN_NULL);
    if (catalog_name.empty()) catalog_name = DatabaseManager::GetDefaultDatabase(context);
    if (entry) catalog_name = entry->ParentCatalog().GetName();
    if (EqualsIgnoringCase(catalog_name, kCatalogName)) return;
    throw BinderException("%s is in %s, which has no branches. If you mean the lake's, start its name with %s.",
                          VersionedName::Of(name.back()).name, catalog_name, kCatalogName);
  });
}

std::vector<DatasetColumn> Session::Describe(const catalog::Content& dataset) {
  std::vector<DatasetColumn> columns;
  parts_->Inspect([&] {
    ClientContext& context = parts_->context;
    CurrentStatement(context).describes_anew = true;
    columns = ColumnsOf(context, Catalog::GetEntry(context, dataset.source.empty() ? kCatalogName : dataset.source,
                                                   dataset.schema, {CatalogType::TABLE_ENTRY, dataset.name}));
  });
  return columns;
}

bool Session::InTransaction() const { return !parts_->connection.IsAutoCommit(); }

void Session::Interrupt() noexcept { parts_->context.interrupted = true; }

bool Session::WasInterrupted() const { return parts_->context.interrupted; }

void Session::OnProgress(std::function<void(double)> report) { parts_->report_progress = std::move(report); }

}  // namespace mirrorlake::engine

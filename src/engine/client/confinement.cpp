#include "engine/client/confinement.h"

#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/parser/statement/drop_statement.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/parser/statement/multi_statement.hpp>
#include <duckdb/parser/statement/pragma_statement.hpp>
#include <duckdb/parser/statement/prepare_statement.hpp>
#include <duckdb/parser/statement/set_statement.hpp>
#include <duckdb/planner/planner_extension.hpp>

#include "base/text.h"
#include "engine/catalog/lake_catalog.h"
#include "engine/common/statement_state.h"
#include "sql/parameters.h"

namespace mirrorlake::engine {
namespace {

// clang-format off
const case_insensitive_set_t kTableFunctions = {
    "duckdb_columns", "duckdb_constraints", "duckdb_databases", "duckdb_dependencies", "duckdb_functions",
    "duckdb_indexes", "duckdb_keywords", "duckdb_memory", "duckdb_optimizers", "duckdb_prepared_statements",
    "duckdb_schemas", "duckdb_sequences", "duckdb_tables", "duckdb_types", "duckdb_variables", "duckdb_views",
    "generate_series", "icu_calendar_names", "json_each", "json_tree", "pg_timezone_names", "pragma_collations",
    "pragma_show", "pragma_table_info", "pragma_version", "query", "query_table", "range", "repeat", "repeat_row",
    "summary", "test_all_types", "unnest",
    "file_scan", "source_files", "table_files", "table_history", "table_manifests", "table_partitions",
    "table_snapshot", sql::kUploadedRows};
const case_insensitive_set_t kSessionSettings = {
    "Calendar", "TimeZone", "arrow_large_buffer_size", "arrow_lossless_conversion", "default_collation",
    "default_null_order", "default_order", "engine", "explain_output", "ieee_floating_point_ops",
    "integer_division", "lambda_syntax", "order_by_non_integer_literal", "preserve_insertion_order",
    "scalar_subquery_error_on_multiple_rows", "schema", "search_path", "use_reflections"};
const case_insensitive_set_t kPragmas = {
    "collations", "database_list", "functions", "show", "show_databases", "show_tables", "show_tables_expanded",
    "table_info", "version"};
// clang-format on

[[noreturn]] void Deny(const string& subject) {
  throw PermissionException(
      "%s is not for a server's clients, who reach only the lake and its sources. Use CREATE SOURCE, or the shell",
      subject);
}

bool IsSessionSetting(const string& name) {
  return kSessionSettings.contains(name) || Lowercase(name).starts_with("reflections.");
}

unique_ptr<TableRef> DenyTableFunction(ClientContext& context, TableFunctionBindInput& input) {
  if (!CurrentStatement(context).reads_files_itself) Deny(input.table_function.name);
  return nullptr;
}

/// DuckDB would look whether there is such a file, or URL.
unique_ptr<TableRef> DenyPath(ClientContext& /*context*/, ReplacementScanInput& input,
                              optional_ptr<ReplacementScanData> /*data*/) {
  if ((input.catalog_name + input.schema_name + input.table_name).find_first_of("./\\") != string::npos)
    Deny(std::format("There is no table {}, and reading a path", ReplacementScan::GetFullPath(input)));
  return nullptr;
}

void ConfineScalarFunctions(ExtensionLoader& loader) {
  // The first binds any statement.
  for (const char* name : {"json_serialize_plan", "write_log"}) {
    for (ScalarFunction& function : loader.GetFunction(name).functions.functions) {
      function.SetBindCallback([](ClientContext&, ScalarFunction& bound,
                                  vector<unique_ptr<Expression>>&) -> unique_ptr<FunctionData> { Deny(bound.name); });
    }
  }
  // Some settings hold keys from the server's environment.
  ScalarFunction& setting = loader.GetFunction("current_setting").functions.functions[0];
  static const bind_scalar_function_t kBindSetting = setting.GetBindCallback();
  setting.SetBindCallback([](ClientContext& context, ScalarFunction& bound, vector<unique_ptr<Expression>>& arguments) {
    if (arguments[0]->IsFoldable()) {
      const string name = ExpressionExecutor::EvaluateScalar(context, *arguments[0]).ToString();
      if (!IsSessionSetting(name) && name != "threads" && name != "memory_limit") Deny("The setting " + name);
    }
    return kBindSetting(context, bound, arguments);
  });
}

void CheckRole(PlannerExtensionInput& input, BoundStatement& /*bound*/) {
  for (const auto& [database, change] : input.binder.GetStatementProperties().modified_databases) {
    if (database == TEMP_CATALOG) continue;
    WithDuckErrors([&] { SessionState::Of(input.context).user.Require(catalog::Role::kWriter, "change tables"); });
  }
}

void ConfineSetting(SetStatement& set) {
  if (set.scope == SetScope::VARIABLE) return;
  if (set.scope == SetScope::GLOBAL || !IsSessionSetting(set.name))
    throw PermissionException("A server's clients set only their own session's settings, and %s is not one", set.name);
  // Some are global unless the statement says otherwise.
  set.scope = SetScope::SESSION;
}

}  // namespace

void ConfineFunctions(DatabaseInstance& database) {
  duckdb::Connection connection(database);
  ClientContext& context = *connection.context;
  context.RunFunctionInTransaction([&] {
    const auto confine = [](CatalogEntry& entry) {
      if (entry.type != CatalogType::TABLE_FUNCTION_ENTRY || kTableFunctions.contains(entry.name)) return;
      for (TableFunction& function : entry.Cast<TableFunctionCatalogEntry>().functions.functions) {
        // DuckDB's own views have these, and a listing of all columns binds them. That reveals nothing.
        if (entry.name.starts_with("duckdb_log") || entry.name == "duckdb_settings") {
          function.init_global = [](ClientContext&, TableFunctionInitInput&) -> unique_ptr<GlobalTableFunctionState> {
            Deny("The state of the process");
          };
          continue;
        }
        function.bind_replace = DenyTableFunction;
        function.bind_operator = nullptr;
      }
    };
    Catalog::GetSchema(context, SYSTEM_CATALOG, DEFAULT_SCHEMA)
        .Scan(context, CatalogType::TABLE_FUNCTION_ENTRY, confine);
  });
  ExtensionLoader loader(database, kStorageType);
  ConfineScalarFunctions(loader);
  DBConfig& config = database.config;
  config.replacement_scans.emplace(config.replacement_scans.begin(), DenyPath);
  PlannerExtension::Register(config, {CheckRole});
}

void ConfineStatement(SQLStatement& statement) {
  using enum StatementType;
  switch (statement.type) {
    case SELECT_STATEMENT:
    case INSERT_STATEMENT:
    case UPDATE_STATEMENT:
    case DELETE_STATEMENT:
    case MERGE_INTO_STATEMENT:
    case ALTER_STATEMENT:
    case TRANSACTION_STATEMENT:
    case EXECUTE_STATEMENT:
    case CALL_STATEMENT: break;
    case CREATE_STATEMENT:
      if (statement.Cast<CreateStatement>().info->type == CatalogType::SECRET_ENTRY) Deny("CREATE SECRET");
      break;
    case DROP_STATEMENT:
      if (statement.Cast<DropStatement>().info->type == CatalogType::SECRET_ENTRY) Deny("DROP SECRET");
      break;
    case PRAGMA_STATEMENT:
      if (const string& name = statement.Cast<PragmaStatement>().info->name; !kPragmas.contains(name)) Deny(name);
      break;
    case SET_STATEMENT: ConfineSetting(statement.Cast<SetStatement>()); break;
    case EXPLAIN_STATEMENT: ConfineStatement(*statement.Cast<ExplainStatement>().stmt); break;
    case PREPARE_STATEMENT: ConfineStatement(*statement.Cast<PrepareStatement>().statement); break;
    case MULTI_STATEMENT:
      for (const unique_ptr<SQLStatement>& each : statement.Cast<MultiStatement>().statements) ConfineStatement(*each);
      break;
    default: Deny(StatementTypeToString(statement.type));
  }
}

}  // namespace mirrorlake::engine

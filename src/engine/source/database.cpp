#include "engine/source/database.h"

#include <duckdb/common/types/decimal.hpp>

#include <filesystem>
#include <regex>

#include "base/text.h"

namespace mirrorlake::engine {
namespace {

using catalog::SourceType;
using Texts = std::vector<std::vector<string>>;

string PostgresLiteral(const string& text) { return "E" + Quote(StringUtil::Replace(text, "\\", "\\\\"), '\''); }

DatabaseColumn PostgresColumn(const string& name, const string& declared) {
  static const std::regex kTypmod(R"(\((\d+)(,(\d+))?\))");
  // With whether it can be compared there.
  static const std::map<string, std::pair<LogicalType, bool>> kSentAsIs = {
      {"boolean", {LogicalType::BOOLEAN, true}},
      {"smallint", {LogicalType::SMALLINT, true}},
      {"integer", {LogicalType::INTEGER, true}},
      {"bigint", {LogicalType::BIGINT, true}},
      {"real", {LogicalType::FLOAT, false}},
      {"double precision", {LogicalType::DOUBLE, false}},
      {"text", {LogicalType::VARCHAR, true}},
      {"character varying", {LogicalType::VARCHAR, true}},
      {"bytea", {LogicalType::BLOB, false}},
      {"date", {LogicalType::DATE, true}},
      {"time without time zone", {LogicalType::TIME, false}},
      {"timestamp without time zone", {LogicalType::TIMESTAMP, true}},
      {"timestamp with time zone", {LogicalType::TIMESTAMP_TZ, true}},
      {"interval", {LogicalType::INTERVAL, false}}};
  if (declared.ends_with("[]")) {
    const LogicalType item = PostgresColumn(name, declared.substr(0, declared.size() - 2)).type;
    const bool is_plain =
        item.IsIntegral() || item.IsFloating() || item == LogicalType::VARCHAR || item.id() == LogicalTypeId::BOOLEAN;
    // The driver would flatten an array of arrays, where this fails.
    if (is_plain) return {LogicalType::LIST(item), std::format("to_json({})::text", name)};
    return {LogicalType::VARCHAR, name + "::text"};
  }
  const string base = std::regex_replace(declared, kTypmod, "");
  if (const auto same = kSentAsIs.find(base); same != kSentAsIs.end())
    return {same->second.first, name, same->second.second};
  std::smatch size;
  if (base == "numeric" && std::regex_search(declared, size, kTypmod) && size[3].matched) {
    const int width = std::stoi(size[1]);
    const int scale = std::stoi(size[3]);
    if (std::cmp_less_equal(width, Decimal::MAX_WIDTH_DECIMAL) && scale <= width)
      return {LogicalType::DECIMAL(static_cast<uint8_t>(width), static_cast<uint8_t>(scale)), name, true};
  }
  if (declared == "numeric") return {LogicalType::DOUBLE, name + "::float8"};
  if (base == "uuid") return {LogicalType::UUID, name + "::text"};
  if (base == "json" || base == "jsonb") return {LogicalType::JSON(), name + "::text"};
  return {LogicalType::VARCHAR, name + "::text", true};
}

/// By SQLite's rules of affinity, and the names that its users give to dates.
DatabaseColumn SqliteColumn(const string& name, const string& declared) {
  const auto has = [type = Lowercase(declared)](const auto&... parts) {
    return (StringUtil::Contains(type, parts) || ...);
  };
  const string text = std::format("CAST({} AS TEXT)", name);
  if (has("int")) return {LogicalType::BIGINT, name, true, "0"};
  if (has("char", "clob", "text")) return {LogicalType::VARCHAR, name, true, "''"};
  if (has("blob")) return {LogicalType::BLOB, std::format("CAST({} AS BLOB)", name), false, "x''"};
  if (has("real", "floa", "doub", "decimal", "numeric")) return {LogicalType::DOUBLE, name, false, "0.5"};
  if (has("bool")) return {LogicalType::BOOLEAN, text, false, "''"};
  if (has("datetime", "timestamp")) return {LogicalType::TIMESTAMP, text, false, "''"};
  // DuckDB's cast would drop a time of day.
  const string day = std::format("iif({0} GLOB '*:*' AND time({0}) IS NOT '00:00:00', 'the time ' || {0}, {0})", text);
  if (has("date")) return {LogicalType::DATE, day, false, "''"};
  return {LogicalType::VARCHAR, text, false, "''"};
}

class Postgres final : public DatabaseLink {
 public:
  Postgres(ClientContext& context, catalog::Source source)
      : context_(context), source_(std::move(source)), all_{Connect()} {
    snapshot_ = all_[0]->Texts("SELECT pg_export_snapshot()").at(0).at(0);
  }

  Texts Tables() override {
    return Reader()->Texts(std::format(
        "SELECT nspname::text, relname::text {} AND nspname !~ '^(pg_|information_schema$)' AND NOT relispartition",
        kTables));
  }

  Texts Columns(const catalog::TableName& table) override {
    return Reader()->Texts(std::format(
        "SELECT nspname::text, relname::text, rows::bigint::text, attname::text, CASE WHEN typtype = 'd' THEN "
        "format_type(typbasetype, typtypmod) ELSE format_type(atttypid, atttypmod) END FROM (SELECT c.oid, nspname, "
        "relname, CASE WHEN relkind IN ('r', 'm') THEN greatest(reltuples, pg_relation_size(c.oid) / 100) ELSE 1e6 END "
        "AS rows {} AND lower(nspname) = lower({}) AND lower(relname) = lower({})) r JOIN pg_attribute ON attrelid = "
        "r.oid JOIN pg_type t ON t.oid = atttypid WHERE attnum > 0 AND NOT attisdropped ORDER BY attnum",
        kTables, PostgresLiteral(table.schema), PostgresLiteral(table.name)));
  }

  std::shared_ptr<AdbcConnection> Reader() override {
    const std::scoped_lock lock(mutex_);
    const auto idle =
        std::ranges::find_if(all_, [](const auto& each) { return each.use_count() == 1 && each->is_idle(); });
    if (idle != all_.end()) return *idle;
    // The first holds the snapshot.
    std::erase_if(all_,
                  [first = all_[0].get()](const auto& each) { return each.use_count() == 1 && each.get() != first; });
    const std::shared_ptr<AdbcConnection> reader = Connect();
    reader->Execute("SET TRANSACTION SNAPSHOT " + PostgresLiteral(snapshot_));
    return all_.emplace_back(reader);
  }

 private:
  static constexpr std::string_view kTables =
      "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p', 'v', 'm', 'f')";

  std::shared_ptr<AdbcConnection> Connect() const {
    const int64_t seconds = source_.TimeoutSeconds();
    string settings = std::format(
        "application_name=mirrorlake client_encoding=UTF8 connect_timeout={0} tcp_user_timeout={0}000 "
        "keepalives_idle={0} keepalives_interval=1",
        seconds);
    for (const auto& [option, value] : source_.options) {
      if (option == "timeout") continue;
      const string text =
          catalog::IsSecretOption(option) ? WithDuckErrors([&] { return source_.Secret(option); }) : value;
      settings += std::format(" {}='{}'", option == "database" ? "dbname" : option,
                              StringUtil::Replace(StringUtil::Replace(text, "\\", "\\\\"), "'", "\\'"));
    }
    auto connection =
        std::make_shared<AdbcConnection>(context_, source_.name, "libadbc_driver_postgresql.so", settings);
    connection->Execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    connection->Execute(std::format("SET LOCAL lock_timeout = '{}s'", seconds));
    return connection;
  }

  ClientContext& context_;
  catalog::Source source_;
  std::vector<std::shared_ptr<AdbcConnection>> all_;
  std::mutex mutex_;
  string snapshot_;
};

class Sqlite final : public DatabaseLink {
 public:
  Sqlite(ClientContext& context, const catalog::Source& source) {
    string path = source.Option("path");
    if (!std::filesystem::is_regular_file(path))
      throw IOException("Source %s cannot be read: there is no file %s", source.name, path);
    for (const char* special : {"%", "?", "#"}) path = StringUtil::Replace(path, special, "%" + ToHex(special));
    connection_ =
        std::make_shared<AdbcConnection>(context, source.name, "libadbc_driver_sqlite.so", "file:" + path + "?mode=ro");
    connection_->Texts(std::format("PRAGMA busy_timeout = {}000", source.TimeoutSeconds()));
    connection_->Execute("BEGIN");
  }

  Texts Tables() override {
    return connection_->Texts(
        "SELECT 'main', name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'");
  }

  Texts Columns(const catalog::TableName& table) override {
    return connection_->Texts(
        std::format("SELECT 'main', t.name, (SELECT page_count * 40 FROM pragma_page_count) || '', c.name, c.type FROM "
                    "sqlite_schema t, "
                    "pragma_table_xinfo(t.name) c WHERE t.type IN ('table', 'view') AND hidden <> 1 AND lower(t.name) "
                    "= {} AND 'main' = {} ORDER BY cid",
                    Quote(Lowercase(table.name), '\''), Quote(Lowercase(table.schema), '\'')));
  }

  std::shared_ptr<AdbcConnection> Reader() override { return connection_; }

 private:
  std::shared_ptr<AdbcConnection> connection_;
};

}  // namespace

std::shared_ptr<DatabaseLink> DatabaseLink::Open(ClientContext& context, const catalog::Source& source) {
  if (source.type == SourceType::kPostgres) return std::make_shared<Postgres>(context, source);
  return std::make_shared<Sqlite>(context, source);
}

DatabaseColumn DatabaseLink::ColumnOf(SourceType database, const string& name, const string& declared_type) {
  return (database == SourceType::kPostgres ? PostgresColumn : SqliteColumn)(QuoteName(name), declared_type);
}

string DatabaseLink::LiteralOf(SourceType database, const string& text) {
  return database == SourceType::kPostgres ? PostgresLiteral(text) : Quote(text, '\'');
}

}  // namespace mirrorlake::engine

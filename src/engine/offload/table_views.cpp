#include "engine/offload/table_views.h"

#include <nlohmann/json.hpp>

#include "algebra/implication.h"
#include "base/text.h"
#include "engine/common/scalars.h"
#include "engine/common/stored_types.h"
#include "engine/expression/types.h"
#include "layout/pruning.h"
#include "spark/blocks.h"
#include "spark/values.h"

namespace mirrorlake::engine {
namespace {

/// Spark filters row groups by a column's name even where it reads by id, so this is one that no file has.
string StoredName(const iceberg::Field& field) {
  return std::format("mirrorlake_field_{}", static_cast<int>(field.id));
}

nlohmann::json FieldJson(const LakeTable& table, idx_t column) {
  static const std::map<string, string> kInJson = {
      {"int", "integer"}, {"bigint", "long"}, {"timestamp_ltz", "timestamp"}};
  const iceberg::Field& field = table.fields()[column];
  const algebra::TypePtr stored = ToAlgebra(FromIceberg(field.type));
  const string type = Lowercase(spark::TypeSql(*stored));
  nlohmann::json metadata = {{"parquet.field.id", field.id}};
  if (const Value initial = table.InitialValue(column); !initial.IsNull()) {
    const std::optional<Scalar> value = ToScalar(initial);
    if (!value) spark::Refuse("the default of " + field.name);
    metadata["EXISTS_DEFAULT"] = std::format("CAST({} AS {})", spark::ValueSql(*stored, *value), type);
  }
  return {{"name", StoredName(field)},
          {"type", kInJson.contains(type) ? kInJson.at(type) : type},
          {"nullable", true},
          {"metadata", metadata}};
}

/// What a file's path has after the table's folder, which is the same wherever the table has been.
string TailSql(const iceberg::Table& table, const string& path) {
  return std::format("substring_index({}, '/{}/data/', -1)", path, table.Folder().filename().string());
}

iceberg::Files FilesPassing(const iceberg::Table& table, const algebra::Exprs& filters) {
  iceberg::Files files = table.DataFiles();
  for (const auto& [column, values] : algebra::Facts(filters).ColumnValues()) {
    if (column.source != 0) continue;
    const iceberg::Field& field = table.metadata().schema.Column(static_cast<FieldId>(column.key));
    std::erase_if(files, [&](const iceberg::DataFile* file) {
      return !layout::FileMayPass(values, field, table.metadata(), *file);
    });
  }
  return files;
}

}  // namespace

string HadoopPath(const Path& path) {
  return IsRemote(path.native()) ? "s3a" + path.string().substr(2) : "file://" + path.string();
}

string TableViews::Add(const LakeTable& table, const std::vector<idx_t>& columns, const iceberg::Files& files,
                       bool is_placed) {
  spark::View view{.name = std::format("files{}", views_.size())};
  for (const iceberg::DataFile* file : files) {
    const Path path = table.iceberg().Locate(file->path);
    if (const char first = path.filename().native().front(); first == '_' || first == '.')
      spark::Refuse(std::format("{}, which it would take for hidden", path.string()));
    view.paths.push_back(HadoopPath(path));
  }
  nlohmann::json fields = nlohmann::json::array();
  for (const idx_t column : columns) {
    const iceberg::Field& field = table.fields()[column];
    view.columns.push_back(std::format("CAST({} AS {}) AS {}", StoredName(field),
                                       spark::TypeSql(*ToAlgebra(table.types()[column])),
                                       spark::ColumnName(static_cast<uint64_t>(field.id))));
    fields.push_back(FieldJson(table, column));
  }
  if (fields.empty()) fields.push_back({{"name", "mirrorlake_nothing"}, {"type", "integer"}, {"nullable", true}});
  view.schema = nlohmann::json{{"type", "struct"}, {"fields", fields}}.dump();
  if (is_placed) {
    view.columns.push_back(TailSql(table.iceberg(), "url_decode(replace(_metadata.file_path, '+', '%2B'))") +
                           " AS file");
    view.columns.emplace_back("_metadata.row_index AS position");
  }
  if (view.columns.empty()) view.columns.emplace_back("1");
  return views_.emplace_back(std::move(view)).name;
}

string TableViews::Relation(const ScanTarget& target, const algebra::Exprs& columns, const algebra::Exprs& filters,
                            bool with_order) {
  const LakeTable& table = *target.table;
  const iceberg::Table& version = table.iceberg();
  if (table.source_rows() != nullptr || version.is_foreign() || target.delta)
    spark::Refuse(target.name + ", which is not one of the lake's own tables");
  std::vector<idx_t> positions;
  for (const algebra::Expr& column : columns) {
    if (column->column.key == algebra::kRowIdKey) spark::Refuse("rowid");
    positions.push_back(table.PositionOf(column->column.key));
  }
  const iceberg::Files files = FilesPassing(version, filters);
  if (files.empty()) {
    const auto null = [](const algebra::Expr& column) {
      return std::format(", CAST(NULL AS {}) AS {}", spark::TypeSql(*column->type),
                         spark::ColumnName(column->column.key));
    };
    return std::format("SELECT array(0L) AS {}{} WHERE false", spark::kOrderColumn, Join(columns, "", null));
  }
  iceberg::Files deletes;
  std::vector<string> numbered;
  for (const iceberg::DataFile* file : files) {
    rows_ += file->rows;
    deletes.append_range(version.DeletesOf(*file));
    const Path tail = version.Locate(file->path).lexically_relative(version.Folder() / "data");
    numbered.push_back(std::format("({}, {}L)", spark::TextSql(tail.native()), numbered.size()));
  }
  string from = Add(table, positions, files, with_order || !deletes.empty()) + " AS r";
  if (!deletes.empty()) {
    const TablePtr list = table.DeleteFileTable();
    const auto listed = [&](idx_t i) { return "d." + spark::ColumnName(static_cast<uint64_t>(list->fields()[i].id)); };
    from += std::format(" ANTI JOIN {} AS d ON r.file = {} AND r.position = {}", Add(*list, {0, 1}, deletes, false),
                        TailSql(version, listed(0)), listed(1));
  }
  if (!with_order) return "SELECT r.* FROM " + from;
  // A name that did not match would lose rows without a word.
  return std::format(
      "SELECT r.*, array(coalesce(f.number, raise_error('Spark has another name for ' || r.file)), r.position) AS {} "
      "FROM {} LEFT JOIN (VALUES {}) AS f(file, number) ON r.file = f.file",
      spark::kOrderColumn, from, Join(numbered, ", "));
}

}  // namespace mirrorlake::engine

#pragma once

#include <duckdb/parser/column_definition.hpp>

#include "engine/table/column_sketch.h"
#include "iceberg/table_metadata.h"

/// What we keep of a column in its table's properties; see docs/storage.md.
namespace mirrorlake::engine {

using iceberg::kTypeProperty;
inline constexpr std::string_view kDefaultProperty = "default";
inline constexpr std::string_view kInitialProperty = "initial";
/// A column has it if it was added with a default that had to be written into each row.
inline constexpr std::string_view kFilledProperty = "filled";

/// Null if there is none.
const string* PropertyOf(const iceberg::TableMetadata& table, std::string_view kind, FieldId column);

LogicalType TypeOf(const iceberg::TableMetadata& table, const iceberg::Field& column);
void SetType(iceberg::TableMetadata& table, const iceberg::Field& column, const LogicalType& type);
/// A null expression removes it.
void SetDefault(iceberg::TableMetadata& table, FieldId column, const ParsedExpression* expression);

std::optional<ColumnSketch> SketchOf(const iceberg::TableMetadata& table, FieldId column);
void SetSketch(iceberg::TableMetadata& table, FieldId column, const std::optional<ColumnSketch>& sketch);

}  // namespace mirrorlake::engine

#include "engine/expression/fallible_functions.h"

#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include <set>

namespace mirrorlake::engine {
namespace {

bool TakesAnyText(const string& function) {
  static const std::set<std::string_view> kNames = {"!~~",
                                                    "!~~*",
                                                    "^@",
                                                    "ascii",
                                                    "char_length",
                                                    "concat",
                                                    "concat_ws",
                                                    "contains",
                                                    "ends_with",
                                                    "instr",
                                                    "lcase",
                                                    "left",
                                                    "len",
                                                    "length",
                                                    "lower",
                                                    "ltrim",
                                                    "md5",
                                                    "nfc_normalize",
                                                    "position",
                                                    "prefix",
                                                    "regexp_extract",
                                                    "regexp_full_match",
                                                    "regexp_matches",
                                                    "regexp_replace",
                                                    "replace",
                                                    "reverse",
                                                    "right",
                                                    "rtrim",
                                                    "starts_with",
                                                    "strip_accents",
                                                    "strlen",
                                                    "strpos",
                                                    "substr",
                                                    "substring",
                                                    "suffix",
                                                    "trim",
                                                    "ucase",
                                                    "upper",
                                                    "||",
                                                    "~~",
                                                    "~~*"};
  return kNames.contains(function) || function.starts_with("__internal_") || function.starts_with("icu_collate_");
}

}  // namespace

void MarkFallibleFunctions(DatabaseInstance& database) {
  SchemaCatalogEntry& schema =
      Catalog::GetSystemCatalog(database).GetSchema(CatalogTransaction::GetSystemTransaction(database), DEFAULT_SCHEMA);
  schema.Scan(CatalogType::SCALAR_FUNCTION_ENTRY, [](CatalogEntry& entry) {
    if (entry.type != CatalogType::SCALAR_FUNCTION_ENTRY || TakesAnyText(entry.name)) return;
    for (ScalarFunction& function : entry.Cast<ScalarFunctionCatalogEntry>().functions.functions) {
      const auto is_text = [](const LogicalType& type) { return type.InternalType() == PhysicalType::VARCHAR; };
      // The unit of date_trunc and its kin comes first, and is a constant.
      const bool has_unit = entry.name.starts_with("date") || entry.name == "strftime";
      if (!has_unit && std::ranges::any_of(function.arguments, is_text)) function.SetFallible();
    }
  });
}

bool MayFail(const Expression& expression) {
  bool casts_text = false;
  ExpressionIterator::VisitExpression<BoundCastExpression>(expression, [&](const BoundCastExpression& cast) {
    casts_text |= cast.child->return_type.InternalType() == PhysicalType::VARCHAR || MayFail(*cast.child);
  });
  return casts_text || expression.CanThrow();
}

}  // namespace mirrorlake::engine

#include "iceberg/metrics.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.h"
#include "iceberg/values.h"

namespace mirrorlake::iceberg {

using nlohmann::json;

void Extend(ColumnMetrics& total, std::int64_t total_rows, const ColumnMetrics& more, std::int64_t more_rows) {
  if (total_rows == 0) {
    total = more;
    return;
  }
  if (total.null_count == total_rows) {
    total.lower = more.lower;
    total.upper = more.upper;
  } else if (more.null_count != more_rows) {
    total.lower = std::min(total.lower, more.lower);
    total.upper = total.upper && more.upper ? std::max(total.upper, more.upper) : std::nullopt;
  }
  for (const auto count : {&ColumnMetrics::null_count, &ColumnMetrics::nan_count}) {
    std::optional<std::int64_t>& sum = total.*count;
    const std::optional<std::int64_t>& added = more.*count;
    sum = sum && added ? std::optional(*sum + *added) : std::nullopt;
  }
}

const ColumnMetrics& Extent::MetricsOf(FieldId column) const {
  static const ColumnMetrics kUnknown;
  const auto found = metrics.find(column);
  return found == metrics.end() ? kUnknown : found->second;
}

void Extent::Cover(const Extent& more) {
  if (more.rows == 0) return;
  if (rows == 0) {
    metrics = more.metrics;
  } else {
    for (auto& [column, total] : metrics) Extend(total, rows, more.MetricsOf(column), more.rows);
  }
  rows += more.rows;
}

std::string Extent::ToText(const Schema& schema) const {
  json out = {{"rows", rows}};
  for (const Field& column : schema.columns) {
    const auto count = [](const std::optional<std::int64_t>& known) { return known ? json(*known) : json(); };
    const auto bound = [&](const std::optional<Scalar>& known) {
      return known ? json(ToHex(EncodeValue(column.type, *known))) : json();
    };
    const ColumnMetrics& of = MetricsOf(column.id);
    out[std::to_string(static_cast<int>(column.id))] = {count(of.null_count), count(of.nan_count), bound(of.lower),
                                                        bound(of.upper)};
  }
  return out.dump();
}

Extent Extent::FromText(const std::string& text, const Schema& schema) {
  const json in = json::parse(text);
  Extent extent{.rows = in.at("rows")};
  for (const Field& column : schema.columns) {
    const auto stored = in.find(std::to_string(static_cast<int>(column.id)));
    if (stored == in.end()) continue;
    const auto count = [](const json& known) {
      return known.is_null() ? std::nullopt : std::optional(known.get<std::int64_t>());
    };
    const auto bound = [&](const json& known) {
      return known.is_null() ? std::nullopt
                             : std::optional(DecodeValue(column.type, FromHex(known.get<std::string>())));
    };
    extent.metrics[column.id] = {count(stored->at(0)), count(stored->at(1)), bound(stored->at(2)),
                                 bound(stored->at(3))};
  }
  return extent;
}

}  // namespace mirrorlake::iceberg

#include "lake/definition.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace mirrorlake::lake {
namespace {

using algebra::TypeKind;
using catalog::MeasureKind;
using engine::DatasetColumn;

/// The columns that one clause names.
class Clause {
 public:
  Clause(std::string_view keyword, const catalog::Content& dataset, const std::vector<DatasetColumn>& columns)
      : keyword_(keyword), dataset_(dataset), columns_(columns) {}

  /// Also corrects the case of `name`.
  const DatasetColumn& Resolve(std::string& name) {
    const auto column =
        std::ranges::find_if(columns_, [&](const DatasetColumn& each) { return EqualsIgnoringCase(each.name, name); });
    if (column == columns_.end())
      Fail(ErrorKind::kInvalid, "{} names {}, but {} has no such column", keyword_, name, dataset_.FullName());
    if (!named_.insert(column->name).second) Fail(ErrorKind::kInvalid, "{} names {} twice", keyword_, name);
    if (column->type->is_collection && keyword_ != "DISPLAY") {
      Fail(ErrorKind::kInvalid, "{} cannot use {}, which is {}; lists and maps can only be displayed", keyword_, name,
           column->type->name);
    }
    name = column->name;
    return *column;
  }

  bool Names(const std::string& name) const { return named_.contains(name); }

 private:
  std::string_view keyword_;
  const catalog::Content& dataset_;
  const std::vector<DatasetColumn>& columns_;
  std::set<std::string> named_;
};

bool IsTimestamp(const algebra::Type& type) { return type.name.starts_with("TIMESTAMP"); }

void ResolveKinds(catalog::Measure& measure, const algebra::Type& type) {
  std::vector<MeasureKind>& kinds = measure.kinds;
  const bool is_number = type.kind == TypeKind::kExact || type.kind == TypeKind::kFloat;
  if (kinds.empty()) kinds = {is_number ? MeasureKind::kSum : MeasureKind::kCount};
  // Only the count tells whether deletions have left a sum with no values.
  if (std::ranges::count(kinds, MeasureKind::kSum) > 0) kinds.push_back(MeasureKind::kCount);
  std::ranges::sort(kinds);
  kinds.erase(std::ranges::unique(kinds).begin(), kinds.end());
  for (const MeasureKind kind : kinds) {
    const bool needs_number = kind == MeasureKind::kSum || kind == MeasureKind::kVariance;
    if ((needs_number && !is_number) || (kind == MeasureKind::kExactDistinct && !type.equal_means_same)) {
      Fail(ErrorKind::kInvalid, "The measure {} does not suit {}, which is {}", NameOf(kind), measure.column,
           type.name);
    }
  }
}

}  // namespace

catalog::ReflectionDefinition ResolveDefinition(catalog::ReflectionDefinition definition,
                                                const catalog::Content& dataset,
                                                const std::vector<DatasetColumn>& columns) {
  const bool is_raw = definition.kind == catalog::ReflectionKind::kRaw;
  Clause stored(is_raw ? "DISPLAY" : "DIMENSIONS", dataset, columns);
  for (std::string& name : definition.display) stored.Resolve(name);
  for (catalog::Dimension& dimension : definition.dimensions) {
    const bool is_timestamp = IsTimestamp(*stored.Resolve(dimension.column).type);
    dimension.by_day = dimension.by_day && is_timestamp;
  }
  Clause measures("MEASURES", dataset, columns);
  for (catalog::Measure& measure : definition.measures) ResolveKinds(measure, *measures.Resolve(measure.column).type);

  Clause layout("PARTITION BY or LOCALSORT BY", dataset, columns);
  const auto arrange_by = [&](std::string& name) {
    layout.Resolve(name);
    if (stored.Names(name) || (is_raw && definition.display.empty())) return;
    Fail(ErrorKind::kInvalid, "The reflection cannot be laid out by {}, which is not in its {}", name,
         is_raw ? "DISPLAY" : "DIMENSIONS");
  };
  for (catalog::PartitionTerm& term : definition.layout.partition_by) arrange_by(term.column);
  std::ranges::for_each(definition.layout.sort_by, arrange_by);
  return definition;
}

}  // namespace mirrorlake::lake

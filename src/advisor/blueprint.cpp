#include "advisor/blueprint.h"

#include <algorithm>
#include <cctype>
#include <format>

#include "base/text.h"

namespace mirrorlake::advisor {
namespace {

constexpr std::size_t kLongestName = 40;
constexpr std::size_t kDigitsInName = 6;

/// The words of a text, joined by underscores.
std::string Slug(std::string_view text) {
  std::string slug;
  for (const char each : Lowercase(text)) {
    const bool is_kept = std::isalnum(static_cast<unsigned char>(each)) != 0;
    if (is_kept || (!slug.empty() && slug.back() != '_')) slug += is_kept ? each : '_';
  }
  slug.resize(std::min(slug.size(), kLongestName));
  if (slug.ends_with('_')) slug.pop_back();
  return slug.empty() ? "value" : slug;
}

/// The columns of a view.
class SelectList {
 public:
  SelectList(Family& family, const Lab& lab) : family_(family), lab_(lab) {}

  const std::string& NameOf(const Expr& value) {
    const auto [known, is_new] = names_.try_emplace(value->digest);
    if (!is_new) return known->second;
    const std::string stem = StemOf(value);
    std::string name = stem;
    for (int count = 2; !taken_.insert(Lowercase(name)).second; ++count) name = std::format("{}_{}", stem, count);
    const bool is_named = value->op == Op::kColumn && value->name == name;
    items_.push_back(family_.SqlOf(value).value_or("") + (is_named ? "" : " AS " + lab_.SqlName(name)));
    is_bare_ &= is_named;
    return known->second = std::move(name);
  }

  std::string Sql() const { return items_.empty() ? "1 AS one" : Join(items_, ",\n  "); }
  bool is_bare() const { return is_bare_; }

 private:
  std::string StemOf(const Expr& value) const {
    const std::size_t member = *algebra::SourcesOf({value}).begin();
    if (family_.IsTest(member)) return (value->op == Op::kNot ? "not_" : "") + family_.AliasOf(member);
    if (value->op == Op::kColumn) return value->name;
    if (member > 0 && Same(value, family_.PresenceOf(member))) return "has_" + family_.AliasOf(member);
    const Expr plain =
        Substitute(value, [](const Expr& part) { return part->op == Op::kCast ? part->args[0] : nullptr; });
    return Slug((value->type->kind == TypeKind::kBoolean ? "is " : "") + ToText(plain));
  }

  Family& family_;
  const Lab& lab_;
  std::map<Digest, std::string> names_;
  std::set<std::string> taken_ = {"row_count"};
  std::vector<std::string> items_;
  bool is_bare_ = true;
};

}  // namespace

Blueprint::Blueprint(const Design& design, Family& family, const Lab& lab) : fact(family.fact()) {
  SelectList list(family, lab);
  const auto add_column = [&](const std::string& name) {
    if (design.is_grouped) {
      definition.dimensions.push_back({name});
    } else {
      definition.display.push_back(name);
    }
  };
  for (const Expr& column : design.Columns(family)) add_column(list.NameOf(column));
  if (design.is_grouped) {
    definition.kind = catalog::ReflectionKind::kAggregation;
    for (auto [value, kinds] : design.measures) {
      if (kinds.contains(catalog::MeasureKind::kSum)) kinds.insert(catalog::MeasureKind::kCount);
      definition.measures.push_back({list.NameOf(value), {kinds.begin(), kinds.end()}});
    }
  }
  // Its rows are only counted, but a reflection has some column.
  const bool is_empty = definition.dimensions.empty() && definition.measures.empty() && definition.display.empty();
  if (is_empty) add_column("one");
  // A reflection on a source's table would belong to the source, and not to the reference that the advice is for.
  if (!is_empty && fact.content->source.empty() && list.is_bare() && design.joined.empty() && design.where.empty())
    return;

  view_query = std::format("SELECT\n  {}\nFROM {} AS {}{}", list.Sql(), fact.sql_name, lab.SqlName(family.AliasOf(0)),
                           family.JoinsSql(design.joined, design.inner));
  if (!design.where.empty())
    view_query +=
        "\nWHERE " + Join(design.where, "\n  AND ", [&](const Expr& each) { return family.SqlOf(each).value_or(""); });
}

std::string Blueprint::Name(std::string_view prefix) const {
  Digester digester;
  digester.Add(From());
  for (const std::string& column : definition.display) digester.Add(column).Add('r');
  for (const catalog::Dimension& dimension : definition.dimensions) digester.Add(dimension.column);
  for (const catalog::Measure& measure : definition.measures) {
    for (const catalog::MeasureKind kind : measure.kinds) digester.Add(measure.column).Add(kind);
  }
  return std::format("{}{}_{}", prefix, Slug(fact.content->name), digester.Finish().Hex().substr(0, kDigitsInName));
}

std::string Blueprint::ColumnsSql(const Lab& lab) const {
  const auto name = [&](const std::string& column) { return lab.SqlName(column); };
  if (definition.kind == catalog::ReflectionKind::kRaw)
    return std::format("USING DISPLAY ({})", Join(definition.display, ", ", name));
  const auto measure = [&](const catalog::Measure& each) {
    return std::format("{} ({})", name(each.column),
                       Join(each.kinds, ", ", [](catalog::MeasureKind kind) { return NameOf(kind); }));
  };
  return std::format("USING DIMENSIONS ({}) MEASURES ({})",
                     Join(definition.dimensions, ", ", [&](const auto& each) { return name(each.column); }),
                     Join(definition.measures, ", ", measure));
}

}  // namespace mirrorlake::advisor

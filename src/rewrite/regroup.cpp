#include "rewrite/regroup.h"

#include <algorithm>
#include <format>

#include "rewrite/rollup.h"

namespace mirrorlake::rewrite {
namespace {

bool HasOneValue(const ValueSet& values) {
  if (values.intervals().size() != 1) return values.intervals().empty();
  const std::optional<Scalar>& low = values.intervals().front().low;
  return low && values == ValueSet::Only(*low);
}

class Regrouper {
 public:
  Regrouper(const StoredGroups& stored, Translator& dimensions, Evaluator& evaluator, Block& query)
      : stored_(stored),
        stored_grouping_(stored.definition.grouping.value_or(Grouping{})),
        grouping_(query.grouping.value_or(Grouping{})),
        dimensions_(dimensions),
        rollup_(dimensions, evaluator, stored.is_never_null,
                stored_grouping_.keys.empty() || !stored_grouping_.sets.empty()),
        query_(query) {
    for (std::size_t i = 0; i < stored.columns.size(); ++i) {
      const Expr& output = stored.definition.outputs[i];
      if (output->op == Op::kAggregate && !output->unstable) rollup_.AddMeasure(output, stored.columns[i]);
    }
  }

  std::string Run() {
    const bool is_same_grain = IsSameGrain();
    if (!is_same_grain && !stored_grouping_.sets.empty()) return "it holds subtotals of other groups";
    const Facts having(query_.having);
    for (const Expr& condition : stored_.definition.having) {
      if (is_same_grain && having.Implies(condition)) continue;
      return std::format("it holds only groups where {}", ToText(condition));
    }
    const Facts stored_having(stored_.definition.having);
    std::erase_if(query_.having, [&](const Expr& condition) { return stored_having.Implies(condition); });
    if (is_same_grain && ReadGroups()) return {};
    if (!stored_grouping_.sets.empty()) return "it lacks a column that the query needs";
    // A grand total has its one row even if there is no input, and that row must start no group.
    if (stored_grouping_.keys.empty() && (!grouping_.keys.empty() || stored_.is_joined)) return "it has no dimensions";
    return MergeGroups();
  }

 private:
  /// Whether each of the query's groups is just one stored group.
  bool IsSameGrain() const {
    if (stored_.is_joined || grouping_.sets != stored_grouping_.sets) return false;
    if (!grouping_.sets.empty() || grouping_.keys.empty() || stored_grouping_.keys.empty()) {
      return query_.predicates.empty() && std::ranges::equal(grouping_.keys, stored_grouping_.keys, Same);
    }
    const Facts& facts = dimensions_.facts();
    Exprs keys;
    for (const Expr& key : grouping_.keys) keys.push_back(facts.Canonical(key));
    const auto is_fixed = [&](const Expr& key) {
      return Contains(keys, facts.Canonical(key)) || HasOneValue(facts.ValuesOf(key));
    };
    const auto is_stored = [&](const Expr& key) {
      return Contains(stored_grouping_.keys, key) || dimensions_.Translate(key, Use::kCompared);
    };
    return std::ranges::all_of(stored_grouping_.keys, is_fixed) && std::ranges::all_of(grouping_.keys, is_stored);
  }

  /// Replaces parts of HAVING and the outputs, or changes nothing if `restate` fails for a key or an aggregate.
  bool RestateAll(const std::function<Expr(const Expr&)>& restate) {
    Expr failed;
    Exprs having = query_.having;
    Exprs outputs = query_.outputs;
    for (Exprs* exprs : {&having, &outputs}) {
      for (Expr& expr : *exprs) {
        expr = Substitute(expr, [&](const Expr& part) {
          Expr restated = restate(part);
          if (restated || part->op < Op::kAggregate || part->op > Op::kGrouping) return restated;
          return failed = part;
        });
      }
    }
    underived_ = failed;
    if (failed) return false;
    query_.having = std::move(having);
    query_.outputs = std::move(outputs);
    return true;
  }

  bool ReadGroups() {
    const bool is_read = RestateAll([&](const Expr& part) -> Expr {
      if (part->op == Op::kConstant) return part;
      for (std::size_t i = 0; i < stored_.columns.size(); ++i) {
        if (!part->unstable && Same(part, stored_.definition.outputs[i])) return stored_.columns[i];
      }
      if (!grouping_.sets.empty() && part->op != Op::kAggregate) return nullptr;
      if (part->op == Op::kGroupKey) return dimensions_.Translate(part->args[0], Use::kCompared);
      return part->op == Op::kAggregate ? rollup_.OfOneGroup(part) : nullptr;
    });
    if (!is_read) return false;
    query_.predicates.insert(query_.predicates.end(), query_.having.begin(), query_.having.end());
    query_.having.clear();
    query_.grouping.reset();
    return true;
  }

  std::string MergeGroups() {
    if (!dimensions_.TranslateAll(grouping_.keys, Use::kCompared)) return dimensions_.WhyNot();
    const bool is_derived = RestateAll([&](const Expr& part) -> Expr {
      if (part->op == Op::kGroupKey) return GroupKey(part->positions[0], grouping_.keys[part->positions[0]]);
      if (part->op == Op::kGrouping) return part;
      return part->op == Op::kAggregate ? rollup_.OverGroups(part) : nullptr;
    });
    if (!is_derived) return std::format("the query needs {}, which its measures do not give", ToText(underived_));
    query_.grouping = grouping_;
    return {};
  }

  const StoredGroups& stored_;
  Grouping stored_grouping_;
  Grouping grouping_;
  Translator& dimensions_;
  Rollup rollup_;
  Block& query_;
  Expr underived_;
};

}  // namespace

std::string Regroup(const StoredGroups& stored, Translator& dimensions, Evaluator& evaluator, Block& query) {
  if (!query.grouping) return "it holds groups, and the query reads single rows";
  return Regrouper(stored, dimensions, evaluator, query).Run();
}

}  // namespace mirrorlake::rewrite

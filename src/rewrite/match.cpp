#include "rewrite/match.h"

#include <algorithm>
#include <format>

#include "rewrite/pairing.h"
#include "rewrite/regroup.h"
#include "rewrite/translator.h"

namespace mirrorlake::rewrite {
namespace {

/// One attempt, with the materialization's sources paired with some of the query's. Until the end, expressions keep
/// the query's source positions, and the materialization comes after them all.
class Matcher {
 public:
  Matcher(const Block& query, const Materialized& stored, const Pairing& pairing, Evaluator& evaluator)
      : query_(query),
        source_(stored.source),
        pairing_(pairing),
        evaluator_(evaluator),
        definition_(stored.definition),
        replaced_(query.sources.size()),
        query_facts_(query.predicates),
        result_(query) {
    definition_.ForEachExpr([&](Expr& expr) { expr = MoveToSources(expr, pairing); });
    for (const Expr& column : stored.columns) columns_.push_back(MoveToSources(column, {query.sources.size()}));
    for (const std::size_t position : pairing) replaced_[position] = true;
    result_.predicates.clear();
  }

  Match Run() {
    if (!CheckRows() || !CheckLeftJoins() || !Compensate() || !Restate()) return {.reason = reason_};
    ReplaceSources();
    return {.replacement = std::move(result_)};
  }

 private:
  template <class... Args>
  bool Refuse(std::format_string<Args...> format, Args&&... args) {
    reason_ = std::format(format, std::forward<Args>(args)...);
    return false;
  }

  bool RefuseMissing(const Translator& translator) {
    return Refuse("the query needs {}, which {}", ToText(translator.missing()),
                  definition_.grouping ? "is not among its dimensions at that grain" : "it does not display");
  }

  /// The conditions of the left join, if the materialization stands on its padded side.
  std::optional<Exprs>& PaddedOn() { return result_.sources[pairing_.front()].left_join_on; }

  /// Every row that the query needs must be stored.
  bool CheckRows() {
    std::optional<Exprs>& on = PaddedOn();
    if (on && (pairing_.size() > 1 || definition_.grouping))
      return Refuse("it would be the padded side of a left join");
    const std::optional<Facts> join_facts = on ? std::optional(Facts(*on)) : std::nullopt;
    for (const Expr& predicate : definition_.predicates) {
      if ((join_facts ? *join_facts : query_facts_).Implies(predicate)) continue;
      return Refuse("it holds only the rows where {}", ToText(predicate));
    }
    const Facts stored(definition_.predicates);
    if (on) {
      std::erase_if(*on, [&](const Expr& conjunct) { return stored.Implies(conjunct); });
    } else {
      stored_facts_ = stored;
    }
    return true;
  }

  bool CheckLeftJoins() {
    for (std::size_t i = 1; i < pairing_.size(); ++i) {
      const std::optional<Exprs>& stored = definition_.sources[i].left_join_on;
      const Source& source = query_.sources[pairing_[i]];
      const auto implies = [](const Facts& facts, const Exprs& all) { return facts.Implies(Predicate(Op::kAnd, all)); };
      bool is_same = stored.has_value() == source.left_join_on.has_value();
      if (stored && source.left_join_on) {
        is_same = implies(Facts(*stored), *source.left_join_on) && implies(Facts(*source.left_join_on), *stored);
      } else if (stored) {
        is_same = implies(query_facts_, *stored) && DropPaddedRows(pairing_[i], *stored);
      }
      if (!is_same) return Refuse("it joins {} in another way", source.name);
    }
    return true;
  }

  /// Makes an inner join of a stored left join, by a column that is NULL in no row that the query wants.
  bool DropPaddedRows(std::size_t position, const Exprs& on) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Expr value = WithoutGroupKeys(definition_.outputs[i]);
      if (value->op != Op::kColumn || value->column.source != position) continue;
      if (query_facts_.ValuesOf(value).has_null()) continue;
      result_.predicates.push_back(Predicate(Op::kIsNotNull, {columns_[i]}));
      for (const Expr& conjunct : on) stored_facts_.Assume(conjunct);
      return true;
    }
    return false;
  }

  /// Knows the values that a stored row has, or that all the rows of a stored group share.
  Translator RowTranslator(const Facts& facts) {
    Translator translator(replaced_, facts, evaluator_);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Expr& output = definition_.outputs[i];
      if (!definition_.grouping) {
        // On a padded row a stored expression is NULL, whatever it would come to.
        if (!PaddedOn() || output->op == Op::kColumn) translator.Add(output, columns_[i], Use::kWhole);
      } else if (definition_.grouping->sets.empty() && !output->has_aggregate) {
        if (ReadsOnlyWholeKeys(output)) {
          translator.Add(WithoutGroupKeys(output), columns_[i], Use::kWhole);
        } else if (output->op == Op::kGroupKey) {
          translator.Add(output->args[0], columns_[i], Use::kCompared);
        }
      }
    }
    return translator;
  }

  /// Applies the filters and joins of the query that the stored rows have not been through.
  bool Compensate() {
    Translator translator = RowTranslator(stored_facts_);
    Exprs applied;
    Exprs unreadable;
    for (const Expr& predicate : query_.predicates) {
      if (stored_facts_.Implies(predicate)) continue;
      const Expr translated = translator.Translate(predicate);
      (translated ? applied : unreadable).push_back(predicate);
      if (translated) AddConjuncts(translated, result_.predicates);
    }
    for (const Expr& predicate : unreadable) {
      Facts known = stored_facts_;
      known.Assume(Predicate(Op::kAnd, applied));
      if (!known.Implies(predicate) && !translator.Translate(predicate)) return RefuseMissing(translator);
    }
    for (std::size_t i = 0; i < replaced_.size(); ++i) {
      std::optional<Exprs>& on = result_.sources[i].left_join_on;
      const bool stays = !replaced_[i] || i == pairing_.front();
      if (on && stays && !translator.TranslateAll(*on)) return RefuseMissing(translator);
    }
    return true;
  }

  /// Restates what follows the filters, where all of the query's own equalities hold.
  bool Restate() {
    Translator translator = RowTranslator(query_facts_);
    if (definition_.grouping) {
      const bool has_other_sources = pairing_.size() < query_.sources.size();
      reason_ = Regroup({definition_, columns_, has_other_sources}, translator, evaluator_, result_);
      return reason_.empty();
    }
    const bool is_stored = (!result_.grouping || translator.TranslateAll(result_.grouping->keys)) &&
                           translator.TranslateAll(result_.having) && translator.TranslateAll(result_.outputs);
    return is_stored || RefuseMissing(translator);
  }

  /// The materialization takes the place of the first source that it replaces, as joins look only backwards.
  void ReplaceSources() {
    const std::size_t first = std::ranges::min(pairing_);
    std::vector<Source> sources;
    std::vector<std::size_t> positions(replaced_.size() + 1, first);
    for (std::size_t i = 0; i < replaced_.size(); ++i) {
      positions[i] = sources.size();
      if (!replaced_[i]) sources.push_back(result_.sources[i]);
      if (i != first) continue;
      sources.push_back(source_);
      sources.back().left_join_on = PaddedOn();
    }
    result_.sources = std::move(sources);
    result_.ForEachExpr([&](Expr& expr) { expr = MoveToSources(expr, positions); });
  }

  const Block& query_;
  const Source& source_;
  const Pairing& pairing_;
  Evaluator& evaluator_;
  Block definition_;
  Exprs columns_;
  std::vector<bool> replaced_;
  Facts query_facts_;
  Facts stored_facts_;
  Block result_;
  std::string reason_;
};

}  // namespace

Match MatchBlock(const Block& query, const Materialized& stored, Evaluator& evaluator) {
  if (stored.definition.HasUnstableRows()) return {.reason = "its rows depend on a function such as random() or now()"};
  Match match;
  for (const Pairing& pairing : PairSources(stored.definition, query)) {
    match = Matcher(query, stored, pairing, evaluator).Run();
    if (match.replacement) break;
  }
  return match;
}

}  // namespace mirrorlake::rewrite

#include "rewrite/choice.h"

#include <algorithm>
#include <ranges>

#include "rewrite/compensation.h"

namespace mirrorlake::rewrite {
namespace {

using namespace algebra;

/// Candidates come smallest first, so once this many match, the rest are unlikely to be cheaper.
constexpr std::size_t kMostOptions = 8;

struct Option {
  Match match;
  Candidate* candidate = nullptr;
};

bool MayServe(const Candidate& candidate, const Block& query, const std::vector<ColumnBits>& needed) {
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (candidate.MayCover(query.sources[i].identity, needed[i])) return true;
  }
  return false;
}

class Search {
 public:
  Search(const Block& query, const Choice& choice) : query_(query), choice_(choice), facts_(query.predicates) {}

  std::vector<Option> Run() && {
    const std::vector<ColumnBits> needed = ColumnsNeeded(query_, facts_);
    std::vector<std::pair<Candidate*, const Materialized*>> missed;
    for (Candidate* candidate : choice_.candidates) {
      const bool is_needed = !has_enough_ || candidate->is_preferred;
      const bool is_in_race = is_needed && MayServe(*candidate, query_, needed);
      candidate->verdict.why_untried =
          is_needed ? "it lacks a column that the query needs" : "a smaller reflection had matched already";
      const Materialized* stored = is_in_race || choice_.explains ? candidate->Open() : nullptr;
      if (stored != nullptr && !Try(*candidate, *stored, {}, is_in_race) && is_in_race)
        missed.emplace_back(candidate, stored);
    }
    if (!options_.empty()) return std::move(options_);
    // The largest are likely to leave the tables the least.
    for (const auto& [candidate, stored] : missed | std::views::reverse | std::views::take(kMostOptions)) {
      if (const Exprs cover = CoverOf(query_, facts_, *stored); !cover.empty())
        Try(*candidate, *stored, cover, /*is_in_race=*/true);
    }
    return std::move(options_);
  }

 private:
  /// False if it does not match.
  bool Try(Candidate& candidate, const Materialized& stored, const Exprs& cover, bool is_in_race) {
    Match match = MatchCompensating(query_, facts_, stored, cover, candidate.accepts_lag, choice_.evaluator);
    const char* objection = match.replacement ? choice_.objection(candidate, *match.replacement) : nullptr;
    if (!match.replacement || objection != nullptr) {
      candidate.verdict.Raise(Outcome::kConsidered, objection != nullptr ? objection : std::move(match.reason));
      return false;
    }
    if (is_in_race) {
      has_enough_ |= options_.size() + 1 == kMostOptions || IsAsCheapAsAny(*match.replacement, choice_.estimator);
      options_.push_back({std::move(match), &candidate});
    } else {
      candidate.verdict.Raise(Outcome::kMatched, "a smaller reflection matches too");
    }
    return true;
  }

  const Block& query_;
  const Choice& choice_;
  Facts facts_;
  std::vector<Option> options_;
  bool has_enough_ = false;
};

Option& Cheapest(std::vector<Option>& options, const Choice& choice) {
  if (options.size() == 1) return options.front();
  std::vector<std::pair<bool, double>> ranks;
  ranks.reserve(options.size());
  for (const Option& option : options) {
    ranks.emplace_back(!option.candidate->is_preferred,
                       CostOf(*option.match.replacement, choice.top, choice.estimator));
  }
  return options[static_cast<std::size_t>(std::ranges::min_element(ranks) - ranks.begin())];
}

/// A join skips a table's blocks by the keys that it has met, and tables tend to lie in the order of their keys.
bool ScattersKeys(Candidate& candidate, const Block& query) {
  if (query.sources.size() == 1 || !candidate.has_layout) return false;
  const Block& copied = candidate.Open()->definition;
  return !copied.grouping && copied.sources.size() == 1 && !copied.sources[0].IsSubquery();
}

std::optional<Block> ChooseOne(const Block& query, const Choice& choice) {
  std::vector<Option> options = Search(query, choice).Run();
  std::optional<double> plain_cost;
  std::erase_if(options, [&](const Option& option) {
    if (option.candidate->is_preferred || !ScattersKeys(*option.candidate, query)) return false;
    if (!plain_cost) plain_cost = CostOf(query, choice.top, choice.estimator);
    if (CostOf(*option.match.replacement, choice.top, choice.estimator) != plain_cost) return false;
    option.candidate->verdict.Raise(Outcome::kMatched, "it saves no reading, and a join gains from the table's order");
    return true;
  });
  if (options.empty()) return std::nullopt;
  auto& [match, best] = Cheapest(options, choice);
  const bool wins = best->is_preferred || IsNoDearer(*match.replacement, query, choice.top, choice.estimator);
  const char* why_not = wins ? "another reflection is cheaper" : "the tables are cheaper to read";
  for (const Option& option : options)
    option.candidate->verdict.Raise(Outcome::kMatched, best->is_preferred ? "a hint prefers another" : why_not);
  if (!wins) return std::nullopt;
  std::string why = best->is_preferred ? "a hint asks for it" : "it is the cheapest way to answer";
  if (match.is_compensated) why += ", with the rows in which it differs from the tables";
  if (match.is_stale) why += "; it is behind, but by no more than MAX STALENESS";
  Verdict& verdict = best->verdict;
  verdict.Raise(Outcome::kChosen, std::move(why));
  verdict.is_starflake |= match.is_starflake;
  verdict.is_compensated |= match.is_compensated;
  verdict.is_stale |= match.is_stale;
  return std::move(match.replacement);
}

}  // namespace

void Verdict::Raise(Outcome reached, std::string why) {
  if (reached < outcome || (reached == outcome && !reason.empty())) return;
  outcome = reached;
  reason = std::move(why);
}

std::optional<Block> Choose(const Block& query, const Choice& choice) {
  std::optional<Block> chosen;
  // Each round replaces at least one of the query's own sources.
  for (std::size_t round = 0; round < query.sources.size(); ++round) {
    std::optional<Block> next = ChooseOne(chosen ? *chosen : query, choice);
    if (!next) break;
    chosen = std::move(next);
    if (chosen->sources.size() == 1) break;
  }
  return chosen;
}

}  // namespace mirrorlake::rewrite

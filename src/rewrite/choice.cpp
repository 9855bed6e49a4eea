#include "rewrite/choice.h"

#include <algorithm>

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

std::vector<Option> FindOptions(const Block& query, const Choice& choice) {
  const Facts facts(query.predicates);
  const std::vector<ColumnBits> needed = ColumnsNeeded(query, facts);
  std::vector<Option> options;
  bool has_enough = false;
  for (Candidate* candidate : choice.candidates) {
    const bool is_in_race = (!has_enough || candidate->is_preferred) && MayServe(*candidate, query, needed);
    const Materialized* stored = is_in_race || choice.explains ? candidate->Open() : nullptr;
    if (stored == nullptr) continue;
    Match match = MatchBlock(query, facts, *stored, choice.evaluator);
    const char* objection = match.replacement ? choice.objection(*candidate, *match.replacement) : nullptr;
    if (!match.replacement || objection != nullptr) {
      candidate->verdict.Raise(Outcome::kConsidered, objection != nullptr ? objection : std::move(match.reason));
    } else if (!is_in_race) {
      candidate->verdict.Raise(Outcome::kMatched, "a smaller reflection matches too");
    } else {
      has_enough |= options.size() + 1 == kMostOptions || IsAsCheapAsAny(*match.replacement, choice.estimator);
      options.push_back({std::move(match), candidate});
    }
  }
  return options;
}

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

std::optional<Block> ChooseOne(const Block& query, const Choice& choice) {
  std::vector<Option> options = FindOptions(query, choice);
  if (options.empty()) return std::nullopt;
  auto& [match, best] = Cheapest(options, choice);
  const bool wins = best->is_preferred || IsNoDearer(*match.replacement, query, choice.top, choice.estimator);
  const char* why_not = wins ? "another reflection is cheaper" : "the tables are cheaper to read";
  for (const Option& option : options)
    option.candidate->verdict.Raise(Outcome::kMatched, best->is_preferred ? "a hint prefers another" : why_not);
  if (!wins) return std::nullopt;
  best->verdict.Raise(Outcome::kChosen, best->is_preferred ? "a hint asks for it" : "it is the cheapest way to answer");
  best->verdict.is_starflake |= match.is_starflake;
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

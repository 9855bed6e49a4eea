#include "advisor/advice.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "advisor/candidates.h"
#include "base/error.h"
#include "base/text.h"
#include "catalog/version.h"

namespace mirrorlake::advisor {
namespace {

/// Of parsing and binding, which no reflection saves.
double PlanningCost(const Survey::Query& query) {
  constexpr double kPerTable = 8e6;
  return kPerTable * static_cast<double>(query.tables + 1);
}

class Advisor {
 public:
  Advisor(Lab& lab, const sql::Workload& workload, const Terms& terms)
      : lab_(lab),
        terms_(terms),
        survey_(lab, workload, terms.least_runs),
        problem_{.least_factor = terms.least_factor} {}

  Advice Run() {
    GatherCandidates();
    for (const Survey::Query& query : survey_.queries) {
      const bool counts = !terms_.ignores_served || !query.is_accelerated;
      problem_.queries.push_back({counts ? query.weight : 0, query.cost, PlanningCost(query)});
    }
    for (const Survey::Request& request : survey_.requests) problem_.tasks.push_back({request.query, request.cost});
    Advice advice{.bytes_left = BytesLeft()};
    const Selection selection = Select(problem_, options_, advice.bytes_left);
    advice.is_short_of_room = selection.is_short_of_room;
    std::vector<double> savings(survey_.queries.size());
    for (const auto& [option, requests] : selection.tasks) {
      for (const std::size_t request : requests) savings[survey_.requests[request].query] += SavingOf(option, request);
    }
    for (const auto& [option, requests] : selection.tasks)
      advice.recommendations.push_back(Recommend(option, requests, savings));
    std::ranges::stable_sort(advice.recommendations, std::greater(),
                             [](const Recommendation& each) { return each.saved_share / each.bytes; });
    advice.summary = Outcome(advice) + Omissions();
    return advice;
  }

 private:
  void GatherCandidates() {
    std::set<std::string> taken = terms_.barred;
    for (const catalog::Reflection& reflection : terms_.existing) taken.insert(reflection.name);
    for (auto& [key, topic] : survey_.topics) {
      try {
        for (Candidate& candidate : CandidatesFor(lab_, survey_, topic)) {
          if (!taken.insert(candidate.blueprint.Name(terms_.name_prefix)).second) continue;
          options_.push_back(candidate.option);
          candidates_.push_back(std::move(candidate));
        }
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::kCancelled) throw;
        Fail(error.kind(), "Cannot take a sample of {}: {}", topic.family.fact().content->FullName(), error.what());
      }
    }
  }

  double BytesLeft() const {
    double budget = 0;
    for (const auto& [key, table] : survey_.tables) budget += table.bytes / 2;
    budget = terms_.budget.value_or(budget);
    for (const catalog::Reflection& each : terms_.existing) {
      const bool is_advised = each.name.starts_with(kAdvisedPrefix) || each.name.starts_with(kAutonomousPrefix);
      const auto is_read = [&](const auto& input) { return survey_.tables.contains(catalog::OwnKeyOf(input.first)); };
      if (is_advised && (terms_.budget || std::ranges::any_of(each.materialization.inputs, is_read)))
        budget -= static_cast<double>(each.materialization.bytes);
    }
    return std::max(budget, 0.0);
  }

  double SavingOf(std::size_t option, std::size_t request) const {
    return survey_.requests[request].cost - options_[option].costs.at(request);
  }

  /// `savings` are by query, with all that is chosen.
  Recommendation Recommend(std::size_t option, const std::vector<std::size_t>& requests,
                           const std::vector<double>& savings) const {
    Recommendation recommendation = Describe(candidates_[option]);
    std::set<std::size_t> queries;
    double all_work = 0;
    for (const Survey::Query& query : survey_.queries) all_work += query.weight * (query.cost + PlanningCost(query));
    for (const std::size_t request : requests) {
      const std::size_t query = *queries.insert(survey_.requests[request].query).first;
      recommendation.saved_share += survey_.queries[query].weight * SavingOf(option, request) / all_work;
    }
    double before = 0;
    double after = 0;
    for (const std::size_t position : queries) {
      const Survey::Query& query = survey_.queries[position];
      before += query.weight * (query.cost + PlanningCost(query));
      after += query.weight * (std::max(query.cost - savings[position], 0.0) + PlanningCost(query));
      if (!std::ranges::contains(recommendation.served, query.shape)) recommendation.served.push_back(query.shape);
    }
    recommendation.gain = before / after;
    return recommendation;
  }

  Recommendation Describe(const Candidate& candidate) const {
    const Blueprint& blueprint = candidate.blueprint;
    Recommendation described{.name = blueprint.Name(terms_.name_prefix),
                             .kind = blueprint.definition.kind,
                             .table = blueprint.fact.content->FullName(),
                             .dataset = blueprint.fact.sql_name,
                             .rows = candidate.size.rows,
                             .bytes = candidate.size.bytes};
    if (!blueprint.view_query.empty()) {
      described.dataset = std::format("{}.{}.{}", catalog::kCatalogName, kViewSchema, described.name);
      described.view_sql = std::format("CREATE SCHEMA IF NOT EXISTS {}.{};\nCREATE VIEW IF NOT EXISTS {} AS\n{};",
                                       catalog::kCatalogName, kViewSchema, described.dataset, blueprint.view_query);
    }
    const std::optional<std::string>& file = terms_.source.file;
    const std::string layout = " LAYOUT BY WORKLOAD" + (file ? " FROM " + Literal(*file) : "");
    described.reflection_sql =
        std::format("ALTER {} {} CREATE {} REFLECTION {} {}{};", described.view_sql ? "VIEW" : "TABLE",
                    described.dataset, described.kind == catalog::ReflectionKind::kRaw ? "RAW" : "AGGREGATE",
                    described.name, blueprint.ColumnsSql(lab_), candidate.has_layout ? layout : "");
    return described;
  }

  std::string Outcome(const Advice& advice) const {
    const std::string source = terms_.source.Source();
    if (survey_.tables.empty())
      return std::format("There is nothing to accelerate: {} has no query of the lake's tables", source);
    if (advice.recommendations.empty()) return WhyNone(advice.bytes_left);
    std::set<const sql::Workload::Shape*> shapes;
    double bytes = 0;
    for (const Recommendation& each : advice.recommendations) {
      shapes.insert_range(each.served);
      bytes += each.bytes;
    }
    double served = 0;
    for (const sql::Workload::Shape* shape : shapes) served += sql::WeightOf(*shape);
    return std::format("Of {:.0f} {} read in {}, {:.0f} can gain, for an estimated {} of the {} left in the budget",
                       survey_.read, survey_.read == 1 ? "statement" : "statements", source, served, BytesText(bytes),
                       BytesText(advice.bytes_left));
  }

  std::string WhyNone(double bytes_left) const {
    std::optional<double> smallest;
    for (const Option& option : options_) {
      if (option.bytes < smallest.value_or(HUGE_VAL) && !Select(problem_, {option}, HUGE_VAL).tasks.empty())
        smallest = option.bytes;
    }
    if (smallest) {
      return std::format(
          "The budget is too small: {} is left of it, and the smallest reflection that would help takes about {}",
          BytesText(bytes_left), BytesText(*smallest));
    }
    return std::format(
        "No query in {} would gain from another reflection: each reads little already, needs all that it reads, or "
        "runs too seldom to pay for the refreshes",
        terms_.source.Source());
  }

  std::string Omissions() const {
    std::string text;
    double served = 0;
    for (const Survey::Query& query : survey_.queries) served += query.is_accelerated ? query.weight : 0;
    if (served > 0) text += std::format("; reflections serve {:.0f} of the statements already", served);
    if (survey_.unread > 0) text += std::format("; {:.0f} of the rarest shapes were not read", survey_.unread);
    if (survey_.unbound > 0) {
      text += std::format("; {:.0f} did not bind and were passed over. The first: {}", survey_.unbound,
                          survey_.first_failure);
    }
    return text;
  }

  Lab& lab_;
  const Terms& terms_;
  Survey survey_;
  std::vector<Candidate> candidates_;
  std::vector<Option> options_;
  Problem problem_;
};

}  // namespace

double Recommendation::Queries() const {
  double queries = 0;
  for (const sql::Workload::Shape* shape : served) queries += sql::WeightOf(*shape);
  return queries;
}

Advice Advise(Lab& lab, const sql::Workload& workload, const Terms& terms) {
  return Advisor(lab, workload, terms).Run();
}

}  // namespace mirrorlake::advisor

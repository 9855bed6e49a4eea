#include "lake/advice_statements.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "lake/text_rows.h"

namespace mirrorlake::lake {
namespace {

using advisor::Recommendation;

ResultColumn RealColumn(std::string name) { return {std::move(name), "DOUBLE", true}; }
std::string Whole(double number) { return std::format("{:.0f}", number); }
std::string Tenths(double number) { return std::format("{:.1f}", number); }

std::vector<ResultColumn> ColumnsOf(const sql::AdviceStatement& statement) {
  std::vector<ResultColumn> columns = {{"name"}, {"kind"}, {"table_name"}, CountColumn("queries")};
  if (statement.builds) {
    columns.insert(columns.end(), {CountColumn("rows"),
                                   CountColumn("bytes"),
                                   RealColumn("before_ms"),
                                   RealColumn("after_ms"),
                                   RealColumn("measured_gain"),
                                   {"outcome"}});
  } else {
    columns.insert(columns.end(), {CountColumn("estimated_rows"),
                                   CountColumn("estimated_bytes"),
                                   RealColumn("estimated_gain"),
                                   {"view_sql"},
                                   {"reflection_sql"},
                                   {"example_queries"}});
  }
  return columns;
}

TextCells FirstCells(const Recommendation& each) {
  return {each.name, each.kind == catalog::ReflectionKind::kRaw ? "RAW" : "AGGREGATION", each.table,
          Whole(each.Queries())};
}

TextCells RecommendationCells(const advisor::Advice& advice) {
  constexpr std::size_t kMostExamples = 10;
  TextCells cells;
  for (const Recommendation& each : advice.recommendations) {
    const std::string examples = Join(each.served | std::views::take(kMostExamples), "\n", [](const auto* shape) {
      const std::string& text = shape->back().text;
      return text.ends_with(';') ? text : text + ";";
    });
    cells.append_range(FirstCells(each));
    cells.insert(cells.end(), {Whole(each.rows), Whole(each.bytes), Tenths(each.gain), each.view_sql,
                               each.reflection_sql, examples});
  }
  return cells;
}

TextCells TrialCells(const std::vector<Trial>& trials) {
  TextCells cells;
  for (const Trial& trial : trials) {
    const auto timed = [&](double figure) { return trial.after_ms > 0 ? std::optional(Tenths(figure)) : std::nullopt; };
    cells.append_range(FirstCells(trial.recommendation));
    cells.insert(cells.end(), {std::to_string(trial.rows), std::to_string(trial.bytes), timed(trial.before_ms),
                               timed(trial.after_ms), timed(trial.before_ms / trial.after_ms),
                               trial.rejection.empty() ? "built" : "not kept: " + trial.rejection});
  }
  return cells;
}

std::string SummaryOf(const std::vector<Trial>& trials) {
  double kept = 0;
  double bytes = 0;
  double before_ms = 0;
  double after_ms = 0;
  for (const Trial& trial : trials) {
    if (!trial.rejection.empty()) continue;
    kept += 1;
    bytes += static_cast<double>(trial.bytes);
    before_ms += trial.recommendation.Queries() * trial.before_ms;
    after_ms += trial.recommendation.Queries() * trial.after_ms;
  }
  const std::string built =
      std::format("Built {} {} in {}", kept, kept == 1 ? "reflection" : "reflections", BytesText(bytes));
  return after_ms > 0 ? std::format("{}. Replayed, their queries ran {:.1f} times as fast", built, before_ms / after_ms)
                      : built;
}

/// As a row of VALUES.
std::string DremioRow(const Recommendation& each, const std::vector<catalog::Job>& jobs) {
  std::vector<std::string> ids;
  double elapsed_ms = 0;
  for (const catalog::Job& job : jobs) {
    const auto has_job = [&](const auto* shape) {
      return std::ranges::contains(*shape, job.query, &sql::Workload::Entry::text);
    };
    if (std::ranges::none_of(each.served, has_job)) continue;
    ids.push_back(job.id);
    elapsed_ms += job.elapsed_ms;
  }
  const char* no_view = each.kind == catalog::ReflectionKind::kRaw ? "--Default Raw Reflection" : "--No view is needed";
  return std::format("({}, {}, [{}], {:.1f}, {:.1f}, {:.1f})", Literal(each.view_sql.value_or(no_view)),
                     Literal(each.reflection_sql), Join(ids, ", ", Literal), 100 * each.saved_share, each.gain,
                     elapsed_ms / static_cast<double>(ids.size()) * (1 - (1 / each.gain)));
}

}  // namespace

void RunAdviceStatement(Adviser& adviser, Workloads& workloads, const sql::AdviceStatement& statement, Result& result) {
  advisor::Terms terms{.source = {statement.file}};
  if (statement.budget) terms.budget = static_cast<double>(engine::Session::BytesOf(*statement.budget));
  const sql::Workload workload = workloads.ForAdvice(statement.file);
  const advisor::Advice advice = adviser.Advise(workload, terms);
  result.notices.push_back(advice.summary);
  TextCells cells;
  if (!statement.builds) {
    cells = RecommendationCells(advice);
  } else if (!advice.recommendations.empty()) {
    const std::vector<Trial> trials = adviser.Accelerate(workload, terms, advice);
    result.notices.push_back(SummaryOf(trials));
    cells = TrialCells(trials);
  }
  result.job.acceleration_note = Join(result.notices, "\n");
  result.rows = TextRows(ColumnsOf(statement), std::move(cells));
}

std::unique_ptr<Rows> DescribeAdvice(const sql::AdviceStatement& statement) {
  return TextRows(ColumnsOf(statement), {});
}

std::string WithRecommendations(Adviser& adviser, Workloads& workloads, const sql::AdviceQuery& query,
                                std::vector<std::string>& notices) {
  const std::vector<catalog::Job> jobs = workloads.JobsWithIds(query.job_ids);
  const sql::Workload workload = WorkloadOf(jobs);
  const advisor::Advice advice = adviser.Advise(workload, {});
  notices.push_back(advice.summary);
  std::vector<std::string> rows;
  rows.reserve(advice.recommendations.size());
  for (const Recommendation& each : advice.recommendations) rows.push_back(DremioRow(each, jobs));
  return WithRows(query, std::move(rows));
}

std::string WithRows(const sql::AdviceQuery& query, std::vector<std::string> rows) {
  rows.emplace_back("(NULL::VARCHAR, NULL::VARCHAR, NULL::VARCHAR[], NULL::DOUBLE, NULL::DOUBLE, NULL::DOUBLE)");
  return std::format(
      "{}(FROM (VALUES {}) AS recommended(view_sql, reflection_sql, job_ids, reflection_score, "
      "average_improvement_factor, average_improvement_ms) WHERE reflection_sql IS NOT NULL){}",
      query.before, Join(rows, ", "), query.after);
}

std::string SetAutonomy(catalog::Autonomy& autonomy, const sql::SetAutonomy& statement) {
  catalog::Autonomy::Setting setting = autonomy.Get();
  if (statement.budget) setting.budget_bytes = engine::Session::BytesOf(*statement.budget);
  if (statement.has_usual_budget) setting.budget_bytes.reset();
  if (statement.window) setting.window_ms = engine::Session::MillisOf(*statement.window);
  if (setting.window_ms == 0) Fail(ErrorKind::kInvalid, "WINDOW takes a time longer than zero");
  setting.is_on = statement.is_on;
  setting.last_round_ms = 0;
  autonomy.Set(setting);
  return statement.is_on ? "Autonomous reflections are on" : "Autonomous reflections are off";
}

}  // namespace mirrorlake::lake

#pragma once

#include "advisor/advice.h"
#include "lake/reflections.h"

namespace mirrorlake::lake {

/// Times and logs a job, however `work` ends.
using JobRunner = std::function<void(catalog::Job&, const std::function<void()>& work)>;

/// What came of building one recommendation.
struct Trial {
  advisor::Recommendation recommendation;
  std::string rejection;  ///< Why it is gone again. Empty if it stays.
  bool is_too_large = false;
  std::int64_t rows = 0;
  std::int64_t bytes = 0;
  /// The mean time of the queries that were replayed for it. Zero if none could be.
  double before_ms = 0;
  double after_ms = 0;
};

/// Asks for advice, and acts on it, on the reference that a session uses.
class Adviser {
 public:
  Adviser(catalog::Catalog& catalog, engine::Session& session, Workloads& workloads, Reflections& reflections,
          JobRunner run_job)
      : catalog_(catalog),
        session_(session),
        workloads_(workloads),
        reflections_(reflections),
        run_job_(std::move(run_job)) {}

  advisor::Advice Advise(const sql::Workload& workload, advisor::Terms terms);
  /// Builds each recommendation, and keeps it if its files fit the budget and a replay shows that it helps. If it is
  /// cancelled, it keeps none.
  std::vector<Trial> Try(const advisor::Advice& advice, bool is_autonomous);
  /// Tries the advice, and then gives the room that the real sizes leave to the queries that got nothing.
  std::vector<Trial> Accelerate(const sql::Workload& workload, advisor::Terms terms, advisor::Advice advice);
  /// Builds a reflection anew, laid out for these statements.
  void LayOut(const catalog::Reflection& reflection, const sql::Workload& workload);
  /// With its view too.
  void Drop(const catalog::Reflection& reflection);
  /// That which was recommended for the reflection of this name, unless it has a reflection.
  void DropView(const std::string& name);

 private:
  void TryEach(const advisor::Advice& advice, bool is_autonomous, std::vector<Trial>& trials);
  void Build(Trial& trial, bool is_autonomous);
  void Reject(Trial& trial, std::string reason);
  std::optional<catalog::Reflection> Find(const std::string& name);
  sql::ReflectionStatement StatementOn(const catalog::Reflection& reflection);
  void Run(const std::string& text, const sql::Statement& statement);

  catalog::Catalog& catalog_;
  engine::Session& session_;
  Workloads& workloads_;
  Reflections& reflections_;
  JobRunner run_job_;
};

}  // namespace mirrorlake::lake

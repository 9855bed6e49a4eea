// The part of `Session` that binds, builds and checks reflections.

#include <ranges>

#include "base/text.h"
#include "engine/accelerate/external_check.h"
#include "engine/accelerate/read_workload.h"
#include "engine/accelerate/scan_estimator.h"
#include "engine/accelerate/signature.h"
#include "engine/accelerate/usable.h"
#include "engine/catalog/lake_transaction.h"
#include "engine/expression/value_settings.h"
#include "engine/refresh/join_survey.h"
#include "engine/refresh/next_version.h"
#include "engine/session_parts.h"
#include "rewrite/maintenance.h"
#include "rewrite/narrowing.h"

namespace mirrorlake::engine {
namespace {

/// The anchor must have been bound in the session's latest statement.
BlockRunner RunnerFor(auto& parts, Anchor& anchor, catalog::Job& job) {
  parts.state->statement->may_use_reflections = false;
  return {anchor, [&](unique_ptr<SQLStatement> statement) { return parts.Run(std::move(statement), job); }};
}

/// Records what a materialization of the anchor is made from, with the counts of its joins.
catalog::Materialization Survey(auto& parts, Anchor& anchor, catalog::Job& job) {
  return WithOurErrors([&] {
    catalog::Materialization record{.fingerprint = anchor.fingerprint(),
                                    .settings = ValueSettingsOf(parts.context),
                                    .inputs = anchor.inputs(),
                                    .signature = SignatureOf(anchor.block())};
    BlockRunner runner = RunnerFor(parts, anchor, job);
    record.joins = CountJoins(runner, anchor.block(), record.signature.fact);
    return record;
  });
}

}  // namespace

Binding Session::Bind(const catalog::Content& dataset, const catalog::ReflectionDefinition& definition) {
  Binding binding;
  parts_->Inspect([&] {
    parts_->state->statement->describes_anew = true;
    Anchor anchor(parts_->context, dataset, definition);
    if (const string& source = anchor.lifter().unidentified(); !source.empty()) {
      throw NotImplementedException("%s can have no reflections, as it uses %s", dataset.FullName(), source);
    }
    if (anchor.inputs().empty())
      throw NotImplementedException("%s can have no reflections, as it reads no table", dataset.FullName());
    binding.fingerprint = anchor.fingerprint();
    binding.inputs = anchor.inputs();
    binding.settings = ValueSettingsOf(parts_->context);
    binding.has_unstable_rows = anchor.block().HasUnstableRows();
    if (binding.has_unstable_rows || std::ranges::any_of(anchor.block().outputs, &algebra::Node::unstable)) {
      std::ranges::copy(anchor.lifter().expressions().unstable_functions(),
                        std::back_inserter(binding.unstable_functions));
    }
  });
  return binding;
}

catalog::Materialization Session::Materialize(const catalog::Content& dataset,
                                              const catalog::ReflectionDefinition& definition, StagedFiles& staged,
                                              catalog::Job& job, const RunOptions& options) {
  const Parts::Atomically at_one_moment(*parts_);
  std::optional<Anchor> anchor;
  parts_->Inspect([&] { anchor.emplace(parts_->context, dataset, definition); });
  parts_->state->statement->engine = options.engine;
  catalog::Materialization record = Survey(*parts_, *anchor, job);
  record.shape = WithOurErrors([&] { return anchor->Shape(); });

  MaterializationBuild build{
      dataset, definition, staged, record, anchor->keeps_order(), InputProperties(parts_->lake, *anchor)};
  StatementState& statement = parts_->Begin();
  statement.build = &build;
  statement.engine = options.engine;
  statement.may_use_reflections = options.may_use_reflections;
  if (options.study != nullptr) {
    statement.lesson_for = [&](const TablePtr& table) {
      ClientContext& context = parts_->context;
      return ReadWorkload(context, *options.study, table,
                          {std::make_unique<Anchor>(context, dataset, definition), record.joins});
    };  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it loses sight of the unique_ptr.
  }
  // The name is never used, as the catalog sees the build and writes that instead.
  const string unused_name = QualifiedName({.schema = catalog::kMainSchema, .name = NewUuid()});
  parts_->Run(std::format("CREATE TABLE {} AS {}", unused_name, DefinitionQuery(QualifiedName(dataset), definition)),
              job);
  WithOurErrors([&] { anchor->CheckUnchanged(); });
  for (const auto& [id, use] : job.uses) {
    if (use.accelerated > 0) record.built_from.push_back(id);
  }
  return record;
}

Update Session::Maintain(const catalog::Reflection& reflection, StagedFiles& staged, catalog::Job& job) {
  using Method = catalog::RefreshDecision::Method;
  const Parts::Atomically at_one_moment(*parts_);
  Opened opened;
  parts_->Inspect([&] { opened = OpenReflection(parts_->context, reflection); });
  if (!opened.usable) return {{Method::kFull, "its definition, a table's columns, a setting or the date has changed"}};
  const Usable& usable = *opened.usable;
  if (!usable.lag || !usable.IsBehind()) return {{Method::kNoOp, "no table has changed"}};
  if (string obstacle = rewrite::ObstacleToMaintaining(usable.materialized); !obstacle.empty())
    return {{Method::kFull, std::move(obstacle)}};

  Update update{{Method::kIncremental, usable.lag->Summary()}, reflection.materialization};
  catalog::Materialization& record = update.materialization;
  WithOurErrors([&] {
    Anchor& anchor = *usable.anchor;
    BlockRunner runner = RunnerFor(*parts_, anchor, job);
    NextVersion next(runner, parts_->lake.Table(record.metadata_file), reflection.name, staged);
    ScanEstimator estimator(parts_->context);
    const algebra::Block narrow = NarrowToChanges(usable.materialized, next, estimator, runner.evaluator());
    RecountJoins(runner, usable.materialized, narrow, record.joins);
    if (const int64_t groups = rewrite::Maintain(usable.materialized, narrow, next, runner.evaluator()); groups > 0)
      update.decision.reason += std::format("; {} of its groups had to be read again", groups);
    anchor.CheckUnchanged();
    parts_->lake.Record(next.Finish(InputProperties(parts_->lake, anchor)), record);
    record.fingerprint = anchor.fingerprint();
    record.inputs = anchor.inputs();
    record.signature.fact_identity = anchor.block().sources.at(record.signature.fact).identity;
  });
  job.reflections.clear();  // That it read its own rows is no acceleration.
  record.id = NewUuid();
  ++record.series_ordinal;
  return update;
}

ReflectionHealth Session::Examine(const catalog::Reflection& reflection) {
  ReflectionHealth health;
  parts_->Inspect([&] { health = HealthOf(parts_->context, reflection); });
  return health;
}

void Session::Adopt(const std::map<std::string, std::string>& settings) {
  WithOurErrors([&] { AdoptValueSettings(parts_->context, settings); });
  ++parts_->state->generation;
}

bool Session::HasLostBits(const catalog::Materialization& materialization) {
  if (materialization.workload_file.empty()) return false;
  bool has_lost = true;
  try {
    parts_->Inspect([&] {
      const TablePtr table = parts_->lake.Table(materialization.metadata_file);
      const auto layout = TableLayout::Of(parts_->context, *table);
      has_lost = !layout || std::ranges::any_of(table->iceberg().DataFiles(), [&](const iceberg::DataFile* file) {
        return layout->LacksBits(parts_->context, *table, *file);
      });
    });
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): then it has lost more than that.
  }
  return has_lost;
}

catalog::Materialization Session::Verify(const catalog::Content& view, const catalog::ReflectionDefinition& definition,
                                         catalog::Job& job) {
  const Parts::Atomically at_one_moment(*parts_);
  std::optional<Anchor> anchor;
  catalog::ContentPtr target;
  TablePtr table;
  parts_->Inspect([&] {
    anchor.emplace(parts_->context, view, definition);
    LakeTransaction& transaction = LakeTransaction::Of(parts_->context);
    target = transaction.Find(definition.target_key);
    if (!target || target->kind != catalog::ContentKind::kTable)
      Fail(ErrorKind::kInvalid,
           "An external reflection needs a table to hold its rows, and there is none by that name");
    table = transaction.lake().Table(parts_->context, *target);
    if (!table) Fail(ErrorKind::kInvalid, "{} is gone", target->FullName());
    CheckColumns(*anchor, view, *table, *target);
  });
  catalog::Materialization record = Survey(*parts_, *anchor, job);
  if (!definition.trusted) {
    parts_->Begin().may_use_reflections = false;
    const unique_ptr<QueryResult> result = parts_->Run(FirstDifferenceQuery(*anchor, view, *target), job);
    if (auto& rows = result->Cast<MaterializedQueryResult>(); rows.RowCount() > 0) {
      const auto shown = [&](idx_t side) {
        return rows.GetValue(side, 0).IsNull() ? "no more rows" : rows.GetValue(side, 0).ToString();
      };
      Fail(ErrorKind::kInvalid,
           "The rows of {} differ from those of {}: in sorted order, where the view has {} the table has {}",
           target->FullName(), view.FullName(), shown(0), shown(1));
    }
  }
  record.id = NewUuid();
  record.metadata_file = target->source.empty() ? target->definition : table->iceberg().metadata().uuid;
  // Then it is never fresh, and is used for as long as it may be behind.
  if (std::ranges::any_of(record.inputs | std::views::values, catalog::IsUnversioned))
    record.shape = WithOurErrors([&] { return anchor->Shape(); });
  record.rows = table->iceberg().rows();
  return record;
}

}  // namespace mirrorlake::engine

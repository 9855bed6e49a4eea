#include "engine/write/row_changes.h"

#include <duckdb/parser/statement/merge_into_statement.hpp>

#include <deque>

#include "engine/write/removals.h"
#include "engine/write/write_plan.h"

namespace mirrorlake::engine {
namespace {

using Action = MergeActionType;
using When = MergeActionCondition;

/// What the threads of one statement have done.
struct Tally {
  explicit Tally(TablePtr table) : removals(std::move(table)) {}

  Removals removals;
  std::atomic<int64_t> inserted = 0;
};

/// One thread's share of the work.
class Changer final : public OperatorState {
 public:
  Changer(ClientContext& context, const RowActions& plan, Tally& tally) : plan_(plan), tally_(tally) {
    for (const RowAction& action : plan.actions) {
      Evaluators& evaluators = evaluators_.emplace_back(context);
      if (action.condition) evaluators.condition.AddExpression(*action.condition);
      vector<LogicalType> types;
      for (const auto& value : action.values) {
        evaluators.values.AddExpression(*value);
        types.push_back(value->return_type);
      }
      if (!types.empty()) evaluators.row.Initialize(context, types);
    }
  }

  /// Each row goes to the first action that applies to it, and gives at most one new row.
  void Change(DataChunk& input, DataChunk& output) {
    std::map<When, std::vector<sel_t>> waiting = Classify(input);
    for (idx_t i = 0; i < plan_.actions.size(); ++i) {
      const RowAction& action = plan_.actions[i];
      std::vector<sel_t> rows = Take(action, evaluators_[i], input, waiting[action.when]);
      if (action.type == Action::MERGE_UPDATE || action.type == Action::MERGE_DELETE)
        tally_.removals.Add(input.data[plan_.row_id], input.size(), rows);
      if (action.type == Action::MERGE_INSERT) tally_.inserted += std::ssize(rows);
      if (!rows.empty()) Produce(action, evaluators_[i], Slice(input, rows), output);
    }
  }

 private:
  struct Evaluators {
    explicit Evaluators(ClientContext& context) : condition(context), values(context) {}

    ExpressionExecutor condition;
    ExpressionExecutor values;
    DataChunk row;
  };

  std::map<When, std::vector<sel_t>> Classify(DataChunk& input) const {
    UnifiedVectorFormat ids;
    UnifiedVectorFormat markers;
    input.data[plan_.row_id].ToUnifiedFormat(input.size(), ids);
    input.data[plan_.source_marker.IsValid() ? plan_.source_marker.GetIndex() : plan_.row_id].ToUnifiedFormat(
        input.size(), markers);
    std::map<When, std::vector<sel_t>> rows;
    std::vector<sel_t>& matched = rows[When::WHEN_MATCHED];
    for (sel_t row = 0; row < input.size(); ++row) {
      if (!ids.validity.RowIsValid(ids.sel->get_index(row))) {
        rows[When::WHEN_NOT_MATCHED_BY_TARGET].push_back(row);
      } else if (!markers.validity.RowIsValid(markers.sel->get_index(row))) {
        rows[When::WHEN_NOT_MATCHED_BY_SOURCE].push_back(row);
      } else {
        matched.push_back(row);
      }
    }
    return rows;
  }

  DataChunk& Slice(DataChunk& input, std::vector<sel_t>& rows) {
    if (rows.size() == input.size()) return input;
    slice_.Destroy();
    slice_.InitializeEmpty(input.GetTypes());
    slice_.Slice(input, SelectionVector(rows.data()), rows.size());
    return slice_;
  }

  /// Those of the waiting rows that meet the action's condition.
  std::vector<sel_t> Take(const RowAction& action, Evaluators& evaluators, DataChunk& input,
                          std::vector<sel_t>& waiting) {
    if (!action.condition || waiting.empty()) return std::exchange(waiting, {});
    SelectionVector passing(waiting.size());
    const idx_t count = evaluators.condition.SelectExpression(Slice(input, waiting), passing);
    std::vector<bool> passes(waiting.size(), count == waiting.size());
    for (idx_t i = 0; i < count && count < waiting.size(); ++i) passes[passing[i]] = true;
    std::vector<sel_t> taken;
    std::vector<sel_t> left;
    for (idx_t i = 0; i < waiting.size(); ++i) (passes[i] ? taken : left).push_back(waiting[i]);
    waiting = std::move(left);
    return taken;
  }

  static void Produce(const RowAction& action, Evaluators& evaluators, DataChunk& rows, DataChunk& output) {
    if (!action.values.empty()) {
      evaluators.row.Reset();
      evaluators.values.Execute(rows, evaluators.row);
    }
    if (action.type == Action::MERGE_ERROR) {
      throw ConstraintException("Merge error condition %s%s%s",
                                MergeIntoStatement::ActionConditionToString(action.when),
                                action.condition ? " AND " + action.condition->ToString() : "",
                                action.values.empty() ? "" : ": " + evaluators.row.GetValue(0, 0).ToString());
    }
    if (!action.values.empty()) output.Append(evaluators.row);
  }

  const RowActions& plan_;
  Tally& tally_;
  std::deque<Evaluators> evaluators_;
  DataChunk slice_;
};

class ChangeRows final : public PhysicalOperator {
 public:
  ChangeRows(PhysicalPlan& plan, PhysicalOperator& rows, const LakeTable& table, RowActions actions,
             std::shared_ptr<Tally> tally)
      : PhysicalOperator(plan, PhysicalOperatorType::EXTENSION, table.types(), rows.estimated_cardinality),
        actions_(std::move(actions)),
        tally_(std::move(tally)) {
    children.push_back(rows);
  }

  string GetName() const override { return "CHANGE_ROWS"; }
  bool ParallelOperator() const override { return true; }
  unique_ptr<OperatorState> GetOperatorState(ExecutionContext& context) const override {
    return make_uniq<Changer>(context.client, actions_, *tally_);
  }

  OperatorResultType Execute(ExecutionContext& /*context*/, DataChunk& input, DataChunk& output,
                             GlobalOperatorState& /*shared*/, OperatorState& state) const override {
    WithDuckErrors([&] { state.Cast<Changer>().Change(input, output); });
    return OperatorResultType::NEED_MORE_INPUT;
  }

 private:
  RowActions actions_;
  std::shared_ptr<Tally> tally_;
};

}  // namespace

PhysicalOperator& PlanRowChanges(ClientContext& context, PhysicalPlanGenerator& planner, PhysicalOperator& rows,
                                 RowActions actions, WriteTarget target) {
  const auto tally = std::make_shared<Tally>(target.table);
  target.count = [tally] { return tally->removals.count() + tally->inserted; };
  target.finish = [tally, deletes_all = actions.deletes_all, staging = target.staging, finish = target.finish](
                      ClientContext& client, RowChanges changes) {
    if (deletes_all) tally->removals.AddAll();
    tally->removals.Write(client, staging(client), changes.files);
    finish(client, std::move(changes));
  };
  PhysicalOperator& new_rows = planner.Make<ChangeRows>(rows, *target.table, std::move(actions), tally);
  return PlanWrite(context, planner, new_rows, std::move(target));
}

}  // namespace mirrorlake::engine

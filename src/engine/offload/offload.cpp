#include "engine/offload/offload.h"

#include <duckdb/planner/operator/logical_limit.hpp>
#include <duckdb/planner/operator/logical_order.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>

#include "base/text.h"
#include "engine/expression/lower_expression.h"
#include "engine/offload/spark_routing.h"
#include "engine/offload/table_views.h"
#include "engine/plan/lift_plan.h"
#include "rewrite/aggregates.h"
#include "spark/blocks.h"
#include "spark/values.h"

namespace mirrorlake::engine {
namespace {

using Kind = LogicalOperatorType;
using Plan = unique_ptr<LogicalOperator>;

class PlanPrinter {
 public:
  explicit PlanPrinter(ClientContext& context) : lifter_(context, Lifetime::kQuery, RowIds::kAreColumns) {
    ValueSettings settings = ValueSettingsOf(context);
    time_zone_ = settings["TimeZone"];
    if (settings["Calendar"] != "gregorian" || settings["ieee_floating_point_ops"] != "true")
      spark::Refuse("a session that has set Calendar or ieee_floating_point_ops");
  }

  PlanLifter& lifter() { return lifter_; }
  const TableViews& tables() const { return tables_; }

  string Print(const algebra::Block& block, bool with_order) {
    return spark::BlockSql(block, time_zone_, with_order, [&](std::size_t i, const Exprs& columns, bool is_ordered) {
      const SourceHandle& handle = SourceHandle::Of(block.sources[i]);
      if (handle.target != nullptr) return tables_.Relation(*handle.target, columns, block.FiltersOn(i), is_ordered);
      const vector<ColumnBinding> bindings = handle.op->GetColumnBindings();
      string select = is_ordered ? spark::kOrderColumn : "1";
      for (const Expr& column : columns) {
        const auto position = std::ranges::find(bindings, handle.bindings.at(column->column.key)) - bindings.begin();
        select += std::format(", {} AS {}", spark::ColumnName(static_cast<idx_t>(position)),
                              spark::ColumnName(column->column.key));
      }
      return std::format("SELECT {} FROM ({})", select, Print(*handle.op, is_ordered));
    });
  }

 private:
  string Print(LogicalOperator& op, bool with_order) {
    if (op.type == Kind::LOGICAL_UNION) return PrintUnion(op.Cast<LogicalSetOperation>(), with_order);
    if (op.type == Kind::LOGICAL_DUMMY_SCAN) return std::format("SELECT 0 AS c0, array(0L) AS {}", spark::kOrderColumn);
    const algebra::Block& block = lifter_.Lift(op);
    const SourceHandle& first = SourceHandle::Of(block.sources[0]);
    if (first.op == &op && first.target == nullptr) {
      const auto* join = dynamic_cast<const LogicalJoin*>(&op);
      spark::Refuse(join != nullptr ? EnumUtil::ToString(join->join_type) + " JOIN" : "the operator " + op.GetName());
    }
    return Print(block, with_order);
  }

  string PrintUnion(LogicalSetOperation& both, bool with_order) {
    const string columns = Join(std::views::iota(idx_t{0}, both.column_count), ", ", spark::ColumnName);
    std::vector<string> parts;
    for (const Plan& child : both.children) {
      const bool has_order = with_order && both.setop_all;
      string order = has_order ? std::format("concat(array({}L), {})", parts.size(), spark::kOrderColumn) : "array(0L)";
      parts.push_back(
          std::format("SELECT {}, {} AS {} FROM ({})", columns, order, spark::kOrderColumn, Print(*child, has_order)));
    }
    return Join(parts, both.setop_all ? " UNION ALL " : " UNION ");
  }

  PlanLifter lifter_;
  string time_zone_;
  TableViews tables_;
};

/// Spark has no arithmetic that rounds as DuckDB's does here, so it gives the sum and the count.
Expr WithAveragesApart(const Expr& output, algebra::Evaluator& evaluator) {
  return algebra::Substitute(output, [&](const Expr& part) -> Expr {
    if (part->op != Op::kAggregate || part->name != "avg") return nullptr;
    const algebra::TypePtr& type = part->args.at(1)->type;
    if (type->kind != algebra::TypeKind::kExact) return nullptr;
    const auto of_same = [&](const char* name, algebra::TypePtr result) {
      return algebra::Make({.op = Op::kAggregate,
                            .type = std::move(result),
                            .args = part->args,
                            .name = name,
                            .distinct = part->distinct});
    };
    return rewrite::Average(part, of_same("sum", evaluator.SumType(type)), of_same("count", algebra::BigintType()));
  });
}

bool FinishesAverage(const Expr& expr) {
  return (expr->op == Op::kCall && expr->name == algebra::kFinishAverage) ||
         (expr->op != Op::kAggregate && expr->op != Op::kGroupKey && std::ranges::any_of(expr->args, FinishesAverage));
}

/// What stands above a query's last block.
struct Top {
  const LogicalOrder* order = nullptr;
  std::optional<idx_t> rows;  ///< That a LIMIT needs of that order.
};

bool IsSortedOrCut(const LogicalOperator& op) {
  return op.type == Kind::LOGICAL_ORDER_BY || op.type == Kind::LOGICAL_LIMIT ||
         (op.type == Kind::LOGICAL_PROJECTION && IsSortedOrCut(*op.children[0]));
}

Plan& LastBlockOf(Plan& plan, Top& top) {
  if (!IsSortedOrCut(*plan)) return plan;
  if (plan->type == Kind::LOGICAL_ORDER_BY)
    top = {&plan->Cast<LogicalOrder>(), top.order != nullptr ? std::nullopt : top.rows};
  if (plan->type == Kind::LOGICAL_LIMIT) {
    const auto& limit = plan->Cast<LogicalLimit>();
    const auto count = [](const BoundLimitNode& node) {
      return node.Type() == LimitNodeType::CONSTANT_VALUE ? std::min<idx_t>(node.GetConstantValue(), INT32_MAX)
                                                          : INT32_MAX;
    };
    const idx_t rows =
        count(limit.limit_val) + (limit.offset_val.Type() == LimitNodeType::UNSET ? 0 : count(limit.offset_val));
    top = {.rows = rows < INT32_MAX ? std::optional(rows) : std::nullopt};
  }
  return LastBlockOf(plan->children[0], top);
}

/// Empty if Spark does not have all its keys. `shipped` tells where among its columns each output is, if anywhere.
string TopSql(const Top& top, const vector<ColumnBinding>& bindings, const std::map<idx_t, idx_t>& shipped) {
  if (top.order == nullptr) return std::format(" ORDER BY {} LIMIT {}", spark::kOrderColumn, *top.rows);
  std::vector<string> keys;
  for (const BoundOrderByNode& key : top.order->orders) {
    if (key.expression->GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) return "";
    const auto output = std::ranges::find(bindings, key.expression->Cast<BoundColumnRefExpression>().binding);
    const auto column = shipped.find(static_cast<idx_t>(output - bindings.begin()));
    if (column == shipped.end()) return "";
    keys.push_back(std::format("{} {} NULLS {}", spark::ColumnName(column->second),
                               key.type == OrderType::DESCENDING ? "DESC" : "ASC",
                               key.null_order == OrderByNullType::NULLS_FIRST ? "FIRST" : "LAST"));
  }
  return std::format(" ORDER BY {} LIMIT {}", Join(keys, ", "), *top.rows);
}

Plan ScanOf(ClientContext& context, std::shared_ptr<const SparkQuery> query, const Exprs& columns, idx_t table_index) {
  vector<LogicalType> types;
  vector<string> names;
  for (const Expr& column : columns) {
    names.push_back(spark::ColumnName(types.size()));
    types.push_back(ToDuck(*column->type));
  }
  auto target = make_uniq<SparkTarget>();
  target->query = std::move(query);
  target->Enrol(context);
  auto scan = make_uniq<LogicalGet>(table_index, SparkScan(), std::move(target), types, names);
  for (idx_t i = 0; i < types.size(); ++i) scan->AddColumnId(i);
  return scan;
}

void OffloadBlock(Binder& binder, Plan& plan, const Top& top, StatementState& statement) {
  ClientContext& context = binder.context;
  PlanPrinter printer(context);
  algebra::Block block = printer.lifter().Lift(*plan);
  DuckEvaluator evaluator(context, printer.lifter().expressions());
  const idx_t scan_index = binder.GenerateTableIndex();
  const Exprs outputs = std::exchange(block.outputs, {});
  const auto ship = [&](const Expr& part) -> unique_ptr<Expression> {
    if (FinishesAverage(part)) return nullptr;
    block.outputs.push_back(part);
    return make_uniq<BoundColumnRefExpression>(ToDuck(*part->type),
                                               ColumnBinding(scan_index, block.outputs.size() - 1));
  };
  vector<unique_ptr<Expression>> columns;
  std::map<idx_t, idx_t> shipped;
  for (const Expr& whole : outputs) {
    const Expr output = WithAveragesApart(whole, evaluator);
    if (!FinishesAverage(output)) shipped[columns.size()] = block.outputs.size();
    columns.push_back(FinishesAverage(output) ? LowerExpression(context, output, ship) : ship(output));
  }
  const bool keeps_order = statement.build != nullptr && statement.build->keeps_order;
  const vector<ColumnBinding> bindings = plan->GetColumnBindings();
  string last = keeps_order ? std::format(" ORDER BY {}", spark::kOrderColumn) : "";
  if (top.rows) last = TopSql(top, bindings, shipped);
  const string rows = printer.Print(block, last.contains(spark::kOrderColumn));
  const string names = Join(std::views::iota(idx_t{0}, block.outputs.size()), ", ", spark::ColumnName);
  const auto query =
      std::make_shared<SparkQuery>(statement.engine, std::format("SELECT {} FROM ({}){}", names, rows, last),
                                   printer.tables().views(), printer.tables().rows());
  if (statement.build != nullptr && shipped.size() == outputs.size() && top.order == nullptr && !top.rows)
    statement.arrange_elsewhere = [&context, query](const WriteTarget& target) {
      return RouteOnSpark(context, *query, target);
    };
  Plan scan = ScanOf(context, query, block.outputs, scan_index);
  plan = make_uniq<LogicalProjection>(bindings.at(0).table_index, std::move(columns));
  plan->children.push_back(std::move(scan));
}

}  // namespace

void Offload(Binder& binder, Plan& plan) {
  static const std::set<Kind> kAroundQueries = {Kind::LOGICAL_EXPLAIN, Kind::LOGICAL_EXECUTE,
                                                Kind::LOGICAL_COPY_TO_FILE};
  static const std::set<Kind> kWrites = {Kind::LOGICAL_CREATE_TABLE, Kind::LOGICAL_INSERT,     Kind::LOGICAL_UPDATE,
                                         Kind::LOGICAL_DELETE,       Kind::LOGICAL_MERGE_INTO, Kind::LOGICAL_SET};
  StatementState& statement = CurrentStatement(binder.context);
  if (kAroundQueries.contains(plan->type) || (plan->type == Kind::LOGICAL_CREATE_TABLE && statement.build != nullptr)) {
    Offload(binder, plan->children.at(0));
    return;
  }
  if (kWrites.contains(plan->type)) return;
  InlineCtes(binder, plan);
  Top top;
  Plan& block = LastBlockOf(plan, top);
  WithDuckErrors([&] { OffloadBlock(binder, block, top, statement); });
  statement.is_offloaded = true;
}

}  // namespace mirrorlake::engine

#include "engine/small/inline_operators.h"

#include <duckdb/execution/aggregate_hashtable.hpp>
#include <duckdb/execution/operator/aggregate/physical_hash_aggregate.hpp>
#include <duckdb/execution/operator/aggregate/physical_perfecthash_aggregate.hpp>
#include <duckdb/execution/operator/order/physical_order.hpp>
#include <duckdb/execution/operator/order/physical_top_n.hpp>
#include <duckdb/execution/perfect_aggregate_hashtable.hpp>
#include <duckdb/function/create_sort_key.hpp>

#include <numeric>

namespace mirrorlake::engine {
namespace {

/// Takes all of its input before it gives any output.
class Gatherer : public OperatorState {
 public:
  virtual void Take(DataChunk& input) = 0;
  /// Leaves `output` empty at the end.
  virtual void Give(DataChunk& output) = 0;
};

class InlineOperator final : public PhysicalOperator {
 public:
  using Start = std::function<unique_ptr<Gatherer>(ClientContext&)>;

  InlineOperator(PhysicalPlan& plan, PhysicalOperator& original, Start start)
      : PhysicalOperator(plan, PhysicalOperatorType::EXTENSION, original.types, original.estimated_cardinality),
        original_(original),
        start_(std::move(start)) {
    children.push_back(original.children[0]);
  }

  string GetName() const override { return "INLINE_" + original_.GetName(); }
  InsertionOrderPreservingMap<string> ParamsToString() const override { return original_.ParamsToString(); }
  bool RequiresFinalExecute() const override { return true; }
  OrderPreservationType OperatorOrder() const override { return OrderPreservationType::FIXED_ORDER; }
  unique_ptr<OperatorState> GetOperatorState(ExecutionContext& context) const override {
    return start_(context.client);
  }

  OperatorResultType Execute(ExecutionContext& /*context*/, DataChunk& input, DataChunk& /*output*/,
                             GlobalOperatorState& /*shared*/, OperatorState& state) const override {
    state.Cast<Gatherer>().Take(input);
    return OperatorResultType::NEED_MORE_INPUT;
  }

  OperatorFinalizeResultType FinalExecute(ExecutionContext& /*context*/, DataChunk& output,
                                          GlobalOperatorState& /*shared*/, OperatorState& state) const override {
    state.Cast<Gatherer>().Give(output);
    return output.size() > 0 ? OperatorFinalizeResultType::HAVE_MORE_OUTPUT : OperatorFinalizeResultType::FINISHED;
  }

 private:
  const PhysicalOperator& original_;
  Start start_;
};

/// DuckDB projects an aggregation's input to the keys and then the arguments.
class Grouper : public Gatherer {
 protected:
  Grouper(const vector<LogicalType>& key_types, const vector<LogicalType>& argument_types) {
    keys_.InitializeEmpty(key_types);
    if (!argument_types.empty()) arguments_.InitializeEmpty(argument_types);
  }

  void Split(DataChunk& input) {
    for (idx_t i = 0; i < input.ColumnCount(); ++i) {
      (i < keys_.ColumnCount() ? keys_.data[i] : arguments_.data[i - keys_.ColumnCount()]).Reference(input.data[i]);
    }
    keys_.SetCardinality(input);
    arguments_.SetCardinality(input);
  }

  DataChunk keys_;
  DataChunk arguments_;
};

class PerfectGrouper final : public Grouper {
 public:
  PerfectGrouper(ClientContext& context, const PhysicalPerfectHashAggregate& op)
      : Grouper(op.group_types, op.payload_types), table_(op.CreateHT(Allocator::Get(context), context)) {}

  void Take(DataChunk& input) override {
    Split(input);
    table_->AddChunk(keys_, arguments_);
  }

  void Give(DataChunk& output) override { table_->Scan(position_, output); }

 private:
  unique_ptr<PerfectAggregateHashTable> table_;
  idx_t position_ = 0;
};

class HashGrouper final : public Grouper {
 public:
  HashGrouper(ClientContext& context, const GroupedAggregateData& data)
      : Grouper(data.group_types, data.payload_types),
        table_(context, BufferAllocator::Get(context), data.group_types, data.payload_types, data.bindings) {
    found_keys_.Initialize(context, data.group_types);
    found_values_.Initialize(context, data.aggregate_return_types);
  }

  void Take(DataChunk& input) override {
    Split(input);
    table_.AddChunk(keys_, arguments_, AggregateType::NON_DISTINCT);
  }

  void Give(DataChunk& output) override {
    if (!std::exchange(is_giving_, true)) table_.InitializeScan(scan_);
    if (table_.Count() == 0 || !table_.Scan(scan_, found_keys_, found_values_)) return;
    const idx_t keys = found_keys_.ColumnCount();
    for (idx_t i = 0; i < output.ColumnCount(); ++i)
      output.data[i].Reference(i < keys ? found_keys_.data[i] : found_values_.data[i - keys]);
    output.SetCardinality(found_keys_);
  }

 private:
  GroupedAggregateHashTable table_;
  AggregateHTScanState scan_;
  bool is_giving_ = false;
  DataChunk found_keys_;
  DataChunk found_values_;
};

class Sorter final : public Gatherer {
 public:
  /// Gives the `columns` of the rows from `first` up to `end` in the order.
  Sorter(ClientContext& context, const PhysicalOperator& op, const vector<BoundOrderByNode>& orders,
         vector<idx_t> columns, idx_t first, idx_t end)
      : executor_(context), columns_(std::move(columns)), next_(first), end_(end) {
    vector<LogicalType> types;
    for (const BoundOrderByNode& order : orders) {
      executor_.AddExpression(*order.expression);
      types.push_back(order.expression->return_type);
      modifiers_.emplace_back(order.type, order.null_order);
    }
    terms_.Initialize(context, types);
    rows_.Initialize(context, op.children[0].get().types);
  }

  void Take(DataChunk& input) override {
    terms_.Reset();
    executor_.Execute(input, terms_);
    Vector& keys = key_chunks_.emplace_back(LogicalType::BLOB, input.size());
    CreateSortKeyHelpers::CreateSortKey(terms_, modifiers_, keys);
    keys.Flatten(input.size());
    for (idx_t row = 0; row < input.size(); ++row)
      order_.emplace_back(FlatVector::GetData<string_t>(keys)[row], order_.size());
    rows_.Append(input, /*resize=*/true);
  }

  void Give(DataChunk& output) override {
    if (!std::exchange(is_sorted_, true)) {
      end_ = std::min<idx_t>(end_, order_.size());
      const auto last = order_.begin() + static_cast<std::ptrdiff_t>(end_);
      std::nth_element(order_.begin(), last, order_.end());
      std::sort(order_.begin(), last);
    }
    if (next_ >= end_) return;
    const idx_t count = std::min<idx_t>(STANDARD_VECTOR_SIZE, end_ - next_);
    SelectionVector chosen(count);
    for (idx_t i = 0; i < count; ++i) chosen.set_index(i, order_[next_++].second);
    for (idx_t i = 0; i < output.ColumnCount(); ++i) {
      VectorOperations::Copy(rows_.data[columns_.empty() ? i : columns_[i]], output.data[i], chosen, count, 0, 0);
    }
    output.SetCardinality(count);
  }

 private:
  ExpressionExecutor executor_;
  vector<OrderModifiers> modifiers_;
  vector<idx_t> columns_;
  DataChunk terms_;
  DataChunk rows_;
  std::vector<Vector> key_chunks_;
  std::vector<std::pair<string_t, idx_t>> order_;
  bool is_sorted_ = false;
  idx_t next_;
  idx_t end_;
};

bool ArePlain(const vector<unique_ptr<Expression>>& aggregates) {
  return std::ranges::none_of(aggregates, [](const unique_ptr<Expression>& each) {
    const auto& aggregate = each->Cast<BoundAggregateExpression>();
    return aggregate.IsDistinct() || aggregate.filter;
  });
}

InlineOperator::Start StartOf(const PhysicalOperator& op) {
  switch (op.type) {
    case PhysicalOperatorType::PERFECT_HASH_GROUP_BY: {
      const auto& perfect = op.Cast<PhysicalPerfectHashAggregate>();
      if (!ArePlain(perfect.aggregates)) return nullptr;
      return [&](ClientContext& context) { return make_uniq<PerfectGrouper>(context, perfect); };
    }
    case PhysicalOperatorType::HASH_GROUP_BY: {
      const auto& hash = op.Cast<PhysicalHashAggregate>();
      const GroupedAggregateData& data = hash.grouped_aggregate_data;
      const bool has_all_keys = hash.grouping_sets.size() == 1 && hash.grouping_sets[0].size() == data.groups.size();
      if (!has_all_keys || data.groups.empty() || data.aggregates.empty() || !data.grouping_functions.empty() ||
          !ArePlain(data.aggregates))
        return nullptr;
      return [&](ClientContext& context) { return make_uniq<HashGrouper>(context, data); };
    }
    case PhysicalOperatorType::ORDER_BY:
      return [&order = op.Cast<PhysicalOrder>()](ClientContext& context) {
        return make_uniq<Sorter>(context, order, order.orders, order.projections, idx_t{0},
                                 NumericLimits<idx_t>::Maximum());
      };
    case PhysicalOperatorType::TOP_N:
      return [&top = op.Cast<PhysicalTopN>()](ClientContext& context) {
        return make_uniq<Sorter>(context, top, top.orders, vector<idx_t>(), top.offset, top.offset + top.limit);
      };
    default: return nullptr;
  }
}

}  // namespace

PhysicalOperator& InlineForm(PhysicalPlanGenerator& planner, PhysicalOperator& op) {
  InlineOperator::Start start = StartOf(op);
  return start ? planner.Make<InlineOperator>(op, std::move(start)) : op;
}

}  // namespace mirrorlake::engine

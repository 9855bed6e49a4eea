#include "engine/scan/lake_scan.h"

#include <deque>

#include "engine/expression/fallible_functions.h"
#include "engine/scan/block_queue.h"
#include "engine/scan/row_filter.h"

namespace mirrorlake::engine {
namespace {

constexpr const char* kName = "lake_scan";
/// A thread takes small blocks several at a time, up to about this many rows. It starts with fewer, for a LIMIT's sake.
constexpr int64_t kBatchRows = 16'384;
/// A chunk costs the operators above about as much as copying this many rows.
constexpr idx_t kFewRows = 256;
/// A recursive query starts its scans again and again.
constexpr std::size_t kMostScansMapped = 64;

class SharedScan final : public GlobalTableFunctionState {
 public:
  SharedScan(ClientContext& context, const TableFunctionInitInput& input)
      : target(input.bind_data->Cast<ScanTarget>()),
        statement(CurrentStatement(context)),
        columns(input.column_ids),
        parts(input.column_indexes),
        outputs(input.projection_ids) {
    if (target.table->source_rows() != nullptr) throw NotImplementedException("%s cannot be read here", target.name);
    for (idx_t i = 0; input.projection_ids.empty() && i < columns.size(); ++i) outputs.push_back(i);
    if (input.filters) {
      for (const auto& [position, filter] : input.filters->filters) {
        const bool is_row_id = IsVirtualColumn(columns[position]);
        filters.emplace_back(context, position,
                             is_row_id ? LogicalType::ROW_TYPE : target.table->types()[columns[position]], *filter);
      }
    }
    UpdateWanted();
    BlockQueue::Options options{
        .order = target.block_order, .filter = target.filter.get(), .delta = target.delta.get()};
    if (const FileRewrite* rewrite = statement.rewrite)
      options.takes_file = [rewrite](const iceberg::DataFile& file) { return rewrite->paths.contains(file.path); };
    queue_ = std::make_unique<BlockQueue>(context, *target.table, wanted_, options);
    statement.counters.rows_total += target.delta ? target.delta->rows() : target.table->iceberg().stored_rows();
    if (target.delta) return;
    const std::scoped_lock lock(statement.mutex);
    statement.unscanned_rows.erase(target.table->iceberg().data_version());
    // One that starts again, as in a recursive query, counts below zero.
    if (statement.is_last && --statement.scans_to_come[target.table->iceberg().data_version()] == 0)
      caching = Caching::kAllButColumns;
    if (statement.scan_maps.size() < kMostScansMapped) {
      map_ = &statement.scan_maps.emplace_back(target.name, !target.materialization_id.empty(),
                                               target.table->iceberg().stored_rows());
    }
    if (target.filter && queue_->layout()) {
      layout_use_ = &statement.layouts[queue_->layout()->stored()->id.Hex()];
      layout_use_->rows_total += target.table->iceberg().stored_rows();
    }
  }

  idx_t MaxThreads() const override {
    return std::max(static_cast<idx_t>(1 + ((queue_->most_rows() - 1) / kRowsPerThread)), queue_->excerpts());
  }

  /// The next few blocks, or none at the end. Also numbers them, in the order of the table's rows.
  std::deque<BlockQueue::Item> NextBatch(idx_t& batch) {
    const std::scoped_lock lock(mutex_);
    const bool is_moving =
        std::ranges::any_of(filters, [](const ColumnFilter& filter) { return !filter.moving.empty(); });
    if (is_moving) UpdateWanted();
    std::deque<BlockQueue::Item> items;
    int64_t rows = 0;
    // A bound that moves rules out the more, the later a block is taken.
    while (rows < (is_moving ? 1 : batch_rows_)) {
      std::optional<BlockQueue::Item> item = queue_->Next(wanted_);
      if (!item) break;
      if (map_ != nullptr) map_->Add(item->first_row, item->about().rows);
      rows += items.emplace_back(*std::move(item)).about().rows;
    }
    batch_rows_ = std::min(2 * batch_rows_, kBatchRows);
    ScanCounters& counters = statement.counters;
    counters.files_skipped += queue_->files_skipped() - std::exchange(files_skipped_, queue_->files_skipped());
    counters.blocks_skipped += queue_->blocks_skipped() - std::exchange(blocks_skipped_, queue_->blocks_skipped());
    counters.blocks_scanned += std::ssize(items);
    counters.rows_scanned += rows;
    rows_passed_ += rows;
    if (layout_use_ != nullptr) {
      const std::scoped_lock shared(statement.mutex);
      layout_use_->rows_scanned += rows;
    }
    if (!items.empty()) batch = batches_++;
    return items;
  }

  double PercentDone() const {
    return 100 * static_cast<double>(rows_passed_) / static_cast<double>(std::max<int64_t>(queue_->most_rows(), 1));
  }

  const ScanTarget& target;
  StatementState& statement;
  vector<column_t> columns;
  vector<ColumnIndex> parts;  ///< The same, with the fields of structs that are needed.
  vector<idx_t> outputs;      ///< As positions in `columns`.
  std::vector<ColumnFilter> filters;
  Caching caching = Caching::kAll;

 private:
  void UpdateWanted() {
    wanted_.clear();
    for (const ColumnFilter& filter : filters) {
      if (!IsVirtualColumn(columns[filter.position]))
        wanted_.emplace_back(columns[filter.position], filter.ValuesNow());
    }
  }

  std::mutex mutex_;
  WantedValues wanted_;
  std::unique_ptr<BlockQueue> queue_;
  catalog::LayoutUse* layout_use_ = nullptr;
  ScanMap* map_ = nullptr;
  int64_t batch_rows_ = kBatchRows / 8;
  idx_t batches_ = 0;
  int64_t files_skipped_ = 0;
  int64_t blocks_skipped_ = 0;
  std::atomic<int64_t> rows_passed_ = 0;
};

/// Filters a whole block before it hands out any of it, so that the survivors leave in full chunks.
class ThreadScan final : public LocalTableFunctionState {
 public:
  ThreadScan(ClientContext& context, SharedScan& shared)
      : shared_(shared), reader_(context, *shared.target.table, shared.caching) {
    for (const ColumnFilter& filter : shared.filters) filters_.emplace_back(context, filter);
  }

  void Fill(ClientContext& context, DataChunk& output) {
    while (Left() == 0) {
      if (context.interrupted) throw InterruptException();
      if (waiting_.empty()) waiting_ = shared_.NextBatch(batch_);
      if (waiting_.empty()) return;
      StartBlock();
    }
    if (Left() > kFewRows || waiting_.empty()) {
      HandOut(output);
      return;
    }
    // The few survivors of several blocks leave together.
    if (few_.data.empty()) few_.Initialize(context, output.GetTypes());
    while (Left() <= kFewRows && output.size() + Left() <= STANDARD_VECTOR_SIZE) {
      if (Left() > 0) {
        few_.Reset();
        HandOut(few_);
        output.Append(few_);
      }
      if (waiting_.empty()) return;
      StartBlock();
    }
  }

  idx_t batch() const { return batch_; }

 private:
  idx_t Left() { return selection_.Rows().count - handed_out_; }

  Value Weight() const { return Value::BIGINT(block_.slice->is_lost ? -1 : 1); }

  std::span<const iceberg::DataFile* const> Deletes() const {
    if (block_.slice == nullptr)
      return WithDuckErrors([&] { return shared_.target.table->iceberg().DeletesOf(*block_.entry); });
    // An excerpt has none of their rows.
    return block_.slice->only.empty() ? std::span(block_.slice->except) : std::span<const iceberg::DataFile* const>();
  }

  void HandOut(DataChunk& output) {
    const RowSpan rows = selection_.Rows(handed_out_, STANDARD_VECTOR_SIZE);
    for (idx_t i = 0; i < shared_.outputs.size(); ++i) {
      const idx_t position = shared_.outputs[i];
      if (shared_.columns[position] == COLUMN_IDENTIFIER_EMPTY) {
        output.data[i].Reference(Value(output.data[i].GetType()));
      } else if (shared_.columns[position] == kWeightColumn) {
        output.data[i].Reference(Weight());
      } else {
        Column(position).Gather(rows, output.data[i]);
      }
    }
    output.SetCardinality(rows.count);
    handed_out_ += rows.count;
  }

  void StartBlock() {
    block_ = std::move(waiting_.front());
    waiting_.pop_front();
    const FileIndex::Block& block = block_.about();
    loaded_.assign(shared_.columns.size(), nullptr);
    selection_.SelectAll(static_cast<idx_t>(block.rows));
    handed_out_ = 0;
    LeaveOutDeleted();
    std::vector<RowFilter*> active;
    for (RowFilter& filter : filters_) {
      const column_t column = shared_.columns[filter.position()];
      const bool is_active = IsVirtualColumn(column) ? filter.StartBlock({}, {}, block.rows)
                                                     : filter.StartBlock(shared_.target.table->fields()[column].type,
                                                                         block.metrics[column], block.rows);
      if (is_active) active.push_back(&filter);
    }
    for (RowFilter* filter : active) filter->TestRanges(Column(filter->position()), selection_);
    for (const auto step : {&RowFilter::TestCodes, &RowFilter::TestValues}) {
      for (RowFilter* filter : active) {
        if (selection_.Rows().count > 0) (filter->*step)(Column(filter->position()), selection_);
      }
    }
  }

  void LeaveOutDeleted() {
    if (const std::pair from(block_.entry, block_.slice); std::exchange(deleted_from_, from) != from) {
      const auto deletes = Deletes();
      deleted_ = deletes.empty() ? nullptr : reader_.Deleted(*block_.entry, deletes);
    }
    if (!deleted_) return;
    const FileIndex::Block& block = block_.about();
    const auto first = std::ranges::lower_bound(deleted_->positions, block.first_row);
    const auto end = std::ranges::lower_bound(deleted_->positions, block.first_row + block.rows);
    if (first == end) return;
    uint8_t* mask = selection_.Mask();
    for (const int64_t position : std::span(first, end)) mask[position - block.first_row] = 0;
  }

  const BlockColumn& Column(idx_t position) {
    shared_ptr<BlockColumn>& column = loaded_[position];
    if (column) return *column;
    if (IsVirtualColumn(shared_.columns[position])) {
      const bool is_weight = shared_.columns[position] == kWeightColumn;
      const auto rows = static_cast<idx_t>(block_.about().rows);
      Vector ids(LogicalType::ROW_TYPE, rows);
      VectorOperations::GenerateSequence(ids, rows, is_weight ? Weight().GetValue<int64_t>() : block_.first_row,
                                         is_weight ? 0 : 1);
      column = make_shared_ptr<BlockColumn>(std::move(ids), rows);
    } else {
      column = reader_.Column(*block_.file, block_.block, shared_.parts[position]);
    }
    return *column;
  }

  SharedScan& shared_;
  BlockReader reader_;
  std::deque<RowFilter> filters_;
  std::deque<BlockQueue::Item> waiting_;
  BlockQueue::Item block_;
  std::pair<const iceberg::DataFile*, const iceberg::Slice*> deleted_from_;
  shared_ptr<DeletedRows> deleted_;
  idx_t batch_ = 0;
  std::vector<shared_ptr<BlockColumn>> loaded_;
  RowSelection selection_;
  idx_t handed_out_ = 0;
  DataChunk few_;
};

void AddExecution(TableFunction& scan) {
  scan.init_global = [](ClientContext& context, TableFunctionInitInput& input) -> unique_ptr<GlobalTableFunctionState> {
    return make_uniq<SharedScan>(context, input);
  };
  scan.init_local = [](ExecutionContext& context, TableFunctionInitInput&,
                       GlobalTableFunctionState* shared) -> unique_ptr<LocalTableFunctionState> {
    return make_uniq<ThreadScan>(context.client, shared->Cast<SharedScan>());
  };
  scan.function = [](ClientContext& context, TableFunctionInput& input, DataChunk& output) {
    const auto& shared = input.global_state->Cast<SharedScan>();
    WatchingForDamage(shared.target, shared.statement,
                      [&] { input.local_state->Cast<ThreadScan>().Fill(context, output); });
  };
  scan.get_partition_data = [](ClientContext&, TableFunctionGetPartitionInput& input) {
    return OperatorPartitionData(input.local_state->Cast<ThreadScan>().batch());
  };
  scan.table_scan_progress = [](ClientContext&, const FunctionData*, const GlobalTableFunctionState* shared) {
    return shared->Cast<SharedScan>().PercentDone();
  };
}

void AddPlanning(TableFunction& scan) {
  scan.projection_pushdown = true;
  scan.filter_pushdown = true;
  scan.filter_prune = true;
  // We run these on dictionaries, whose entries no earlier filter guards.
  scan.pushdown_expression = [](ClientContext&, const LogicalGet&, Expression& predicate) {
    return !MayFail(predicate);
  };
  scan.statistics = [](ClientContext&, const FunctionData* data, column_t column) {
    const auto& target = data->Cast<ScanTarget>();
    return !target.delta || target.delta->is_within_table() ? target.table->Statistics(column) : nullptr;
  };
  scan.cardinality = [](ClientContext&, const FunctionData* data) {
    const auto rows = static_cast<idx_t>(data->Cast<ScanTarget>().MostRows());
    return make_uniq<NodeStatistics>(rows, rows);
  };
  scan.get_virtual_columns = [](ClientContext&, optional_ptr<FunctionData> data) {
    return data->Cast<ScanTarget>().VirtualColumns();
  };
  scan.get_bind_info = [](optional_ptr<FunctionData> data) {
    optional_ptr<TableCatalogEntry> entry = data->Cast<ScanTarget>().entry;
    return entry ? BindInfo(*entry) : BindInfo(ScanType::EXTERNAL);
  };
  scan.to_string = [](TableFunctionToStringInput& input) {
    const auto& target = input.bind_data->Cast<ScanTarget>();
    InsertionOrderPreservingMap<string> lines;
    const char* kind = target.materialization_id.empty() ? "Table" : "Reflection";
    lines[target.delta ? "Changes of" : kind] = target.name;
    if (target.table->iceberg().metadata().LayoutFile() != nullptr) lines["Layout"] = "by workload";
    return lines;
  };
}

}  // namespace

bool ScanTarget::Equals(const FunctionData& other) const {
  const auto* target = dynamic_cast<const ScanTarget*>(&other);
  return target != nullptr && target->table == table && target->reference == reference && target->name == name &&
         target->delta == delta && (target->filter && filter ? *target->filter == *filter : target->filter == filter);
}

virtual_column_map_t VirtualColumnsOf(const LakeTable& table) {
  if (table.source_rows() != nullptr) return table.source_rows()->VirtualColumns();
  return {{COLUMN_IDENTIFIER_ROW_ID, TableColumn("rowid", LogicalType::ROW_TYPE)},
          {COLUMN_IDENTIFIER_EMPTY, TableColumn("", LogicalType::BOOLEAN)}};
}

virtual_column_map_t ScanTarget::VirtualColumns() const {
  virtual_column_map_t columns = VirtualColumnsOf(*table);
  if (delta) columns.emplace(kWeightColumn, TableColumn("weight", LogicalType::BIGINT));
  return columns;
}

const TableFunction& LakeScan() {
  static const TableFunction kScan = [] {
    TableFunction scan(kName, {}, nullptr);
    CopyableScan::Support(scan);
    AddPlanning(scan);
    AddExecution(scan);
    return scan;
  }();
  return kScan;
}

const ScanTarget* TargetOf(const LogicalOperator& op) {
  if (op.type != LogicalOperatorType::LOGICAL_GET) return nullptr;
  const auto& get = op.Cast<LogicalGet>();
  return get.function.function == LakeScan().function ? &get.bind_data->Cast<ScanTarget>() : nullptr;
}

}  // namespace mirrorlake::engine

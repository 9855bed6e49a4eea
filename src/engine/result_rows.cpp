#include "engine/result_rows.h"

#include "engine/database.h"

namespace mirrorlake::engine {
namespace {

class ResultRows final : public Rows {
 public:
  ResultRows(ClientContext& context, unique_ptr<QueryResult> result)
      : context_(context),
        result_(std::move(result)),
        count_(static_cast<int64_t>(result_->Cast<MaterializedQueryResult>().RowCount())) {
    for (idx_t i = 0; i < result_->ColumnCount(); ++i) {
      columns_.push_back({result_->names[i], result_->types[i].ToString(), result_->types[i].IsNumeric()});
    }
  }

  Kind kind() const override {
    if (result_->statement_type == StatementType::EXPLAIN_STATEMENT) return Kind::kPlan;
    if (result_->properties.return_type == StatementReturnType::QUERY_RESULT) return Kind::kData;
    return result_->properties.return_type == StatementReturnType::CHANGED_ROWS && count_ == 1 ? Kind::kChangeCount
                                                                                               : Kind::kNothing;
  }

  const std::vector<ResultColumn>& columns() const override { return columns_; }
  int64_t count() const override { return count_; }

  std::span<const Cell> Next() override {
    if (rows_read_ == count_) return {};
    WithOurErrors([&] { Fetch(); });
    return cells_;
  }

 private:
  void Fetch() {
    ColumnDataCollection& rows = result_->Cast<MaterializedQueryResult>().Collection();
    if (rows_read_ == 0) {
      rows.InitializeScan(scan_);
      rows.InitializeScanChunk(chunk_);
    }
    rows.Scan(scan_, chunk_);
    const idx_t count = chunk_.size();
    rows_read_ += static_cast<int64_t>(count);
    cells_.assign(count * columns_.size(), std::nullopt);
    texts_.clear();
    for (idx_t column = 0; column < columns_.size(); ++column) {
      Vector& texts = texts_.emplace_back(LogicalType::VARCHAR, count);
      VectorOperations::Cast(context_, chunk_.data[column], texts, count);
      texts.Flatten(count);
      for (idx_t row = 0; row < count; ++row) {
        const string_t& text = FlatVector::GetData<string_t>(texts)[row];
        if (!FlatVector::IsNull(texts, row))
          cells_[(row * columns_.size()) + column].emplace(text.GetData(), text.GetSize());
      }
    }
  }

  ClientContext& context_;
  unique_ptr<QueryResult> result_;
  int64_t count_;
  int64_t rows_read_ = 0;
  std::vector<ResultColumn> columns_;
  ColumnDataScanState scan_;
  DataChunk chunk_;
  std::vector<Vector> texts_;
  std::vector<Cell> cells_;
};

}  // namespace

std::unique_ptr<Rows> RowsOf(ClientContext& context, unique_ptr<QueryResult> result) {
  return std::make_unique<ResultRows>(context, std::move(result));
}

}  // namespace mirrorlake::engine

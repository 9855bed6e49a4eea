#include "lake/text_rows.h"

#include <utility>

namespace mirrorlake::lake {
namespace {

class FixedRows final : public Rows {
 public:
  FixedRows(std::vector<ResultColumn> columns, TextCells texts)
      : columns_(std::move(columns)), texts_(std::move(texts)), cells_(texts_.begin(), texts_.end()), unread_(cells_) {}

  Kind kind() const override { return Kind::kData; }
  const std::vector<ResultColumn>& columns() const override { return columns_; }
  std::int64_t count() const override { return std::ssize(cells_) / std::ssize(columns_); }
  std::span<const Cell> Next() override { return std::exchange(unread_, {}); }

 private:
  std::vector<ResultColumn> columns_;
  TextCells texts_;
  std::vector<Cell> cells_;
  std::span<const Cell> unread_;
};

}  // namespace

std::unique_ptr<Rows> TextRows(std::vector<ResultColumn> columns, TextCells cells) {
  return std::make_unique<FixedRows>(std::move(columns), std::move(cells));
}

std::unique_ptr<Rows> Done(const std::string& summary) {
  return TextRows({{"ok", "BOOLEAN"}, {"summary"}}, {"true", summary});
}

}  // namespace mirrorlake::lake

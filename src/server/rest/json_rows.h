#pragma once

#include "server/core/execution.h"

namespace mirrorlake::server {

/// The rows of a result, as JSON. Nothing but `bytes` may be asked for until its execution has ended.
class JsonRows final : public Execution::Output {
 public:
  enum class Shape : std::uint8_t {
    kObjects,      ///< Dremio's: values by the names of their columns, which are made unique.
    kArraysOfText  ///< Ours.
  };

  JsonRows(Shape shape, std::size_t most_rows, const Limits& limits)
      : shape_(shape), most_rows_(most_rows), limits_(limits) {}

  void Read(RowStream& rows);
  const std::vector<ResultColumn>& columns() const { return columns_; }
  /// An object that has the members of `others`, and some of the rows as "rows".
  std::string Page(const std::string& others, std::size_t offset, std::size_t count) const;

  std::size_t bytes() const override { return bytes_; }
  void Close(const std::exception_ptr& failure) override;

 private:
  void Add(std::span<const Cell> row);

  Shape shape_;
  std::size_t most_rows_;
  const Limits& limits_;
  std::vector<ResultColumn> columns_;
  std::vector<std::string> keys_;
  std::string text_;                    ///< Each row is followed by a comma.
  std::vector<std::size_t> starts_{0};  ///< Of each row, and of the next.
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace mirrorlake::server

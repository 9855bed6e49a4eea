#include "advisor/sample.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <format>
#include <numeric>
#include <ranges>

#include "base/text.h"

namespace mirrorlake::advisor {
namespace {

constexpr double kSampleRows = 50'000;
constexpr int kFiltersPerSubject = 2;
/// Of a filter whose constant is not known.
constexpr double kUsualShare = 0.1;

// What Parquet with Zstandard makes of a value, as measured on TPC-H and TPC-DS.
constexpr double kUsualBlockRows = 30'000;
constexpr double kTextCompression = 0.42;
constexpr double kBytesPerBit = 0.18;
constexpr double kBytesPerCount = 0.4;
constexpr double kBytesPerState = 24;
constexpr double kBytesPerFile = 1'200;

Exprs SampledBy(const Design& design, const Family& family) {
  Exprs exprs = design.where;
  exprs.append_range(design.dimensions);
  std::map<Digest, int> examples;
  for (const Expr& filter : design.filters) {
    if (++examples[SubjectOf(filter)] <= kFiltersPerSubject) exprs.push_back(filter);
  }
  for (const Design::Measure& measure : design.measures) exprs.push_back(measure.value);
  for (const std::size_t member : design.joined) {
    if (!family.IsTest(member)) exprs.push_back(family.PresenceOf(member));
  }
  return exprs;
}

/// The rows that a query's other filters keep from an expression must not fail the sample.
std::string Guarded(const Expr& expr, const std::string& text) {
  const Expr& subject = expr->op == Op::kNot ? expr->args[0] : expr;
  return subject->op == Op::kColumn ? text : std::format("TRY({})", text);
}

}  // namespace

Sample::Sample(Lab& lab, Family& family, const std::vector<const Design*>& designs)
    : family_(family), rate_(std::min(1.0, kSampleRows / std::max(family.fact().rows, 1.0))) {
  Family::Members joined;
  std::vector<std::string> selected = {"0::UINTEGER"};
  Column counted;
  std::map<Digest, Column> lengths;
  std::vector<Column*> targets = {&counted};
  for (const Design* design : designs) {
    joined.insert_range(design->joined);
    for (const Expr& expr : SampledBy(*design, family)) {
      const std::optional<std::string>& text = family.SqlOf(expr);
      if (!text || values_.contains(expr->digest)) continue;
      const std::string value = Guarded(expr, *text);
      targets.push_back(&values_[expr->digest]);
      selected.push_back(expr->type->kind == TypeKind::kBoolean ? std::format("coalesce({}::UINTEGER, 2)", value)
                                                                : std::format("(hash({}) >> 32)::UINTEGER", value));
      if (expr->type->kind != TypeKind::kText && expr->type->kind != TypeKind::kOther) continue;
      targets.push_back(&lengths[expr->digest]);
      selected.push_back(std::format("coalesce(strlen({}::VARCHAR), 0)::UINTEGER", value));
    }
  }
  std::vector<Column> columns = lab.Run(std::format(
      "SELECT {} FROM {} AS {} TABLESAMPLE bernoulli({:.9f} PERCENT) REPEATABLE (1){}", Join(selected, ", "),
      family.fact().sql_name, lab.SqlName(family.AliasOf(0)), 100 * rate_, family.JoinsSql(joined, {})));
  for (auto [target, column] : std::views::zip(targets, columns)) *target = std::move(column);
  rows_ = counted.size();
  for (const auto& [digest, column] : values_) {
    std::vector<std::uint64_t> hashes(column.begin(), column.end());
    distinct_values_[digest] = std::max(EstimateDistinct(hashes, rate_), 1.0);
  }
  for (const auto& [digest, column] : lengths)
    mean_lengths_[digest] = std::ranges::fold_left(column, 0.0, std::plus()) / static_cast<double>(rows_ + 1);
  for (const Design* design : designs) {
    for (const Expr& filter : design->filters) {
      const auto column = values_.find(filter->digest);
      if (column == values_.end()) continue;
      const auto passed = static_cast<double>(std::ranges::count(column->second, 1U));
      shares_[filter->digest] = shares_[SubjectOf(filter)] = (passed + 0.5) / (static_cast<double>(rows_) + 0.5);
    }
  }
}

Sample::Rows Sample::RowsOf(const Design& design) const {
  Rows rows(rows_);
  std::ranges::iota(rows, 0U);
  Exprs conditions = design.where;
  for (const std::size_t member : design.inner) conditions.push_back(family_.PresenceOf(member));
  for (const Expr& condition : conditions)
    std::erase_if(rows, [&column = values_.at(condition->digest)](std::uint32_t row) { return column[row] != 1; });
  return rows;
}

double Sample::CountDistinct(const Exprs& values, const Rows& rows) const {
  constexpr std::uint64_t kOdd = 0x9E37'79B9'7F4A'7C15;
  std::vector<std::uint64_t> hashes(rows.size());
  for (const Expr& value : values) {
    const Column& column = values_.at(value->digest);
    for (std::size_t i = 0; i < rows.size(); ++i) hashes[i] = (hashes[i] + column[rows[i]] + 1) * kOdd;
  }
  return EstimateDistinct(hashes, rate_);
}

double Sample::LengthOf(const Expr& value) const {
  return mean_lengths_.contains(value->digest) ? mean_lengths_.at(value->digest) : 0;
}

/// Each block has its values one after another, or a dictionary of them if that is smaller.
double Sample::BytesPerValue(const Expr& value, double block_rows) const {
  const double distinct = distinct_values_.at(value->digest);
  const double bits = std::log2(distinct);
  double plain = std::max(kBytesPerBit * bits, kTextCompression * LengthOf(value));
  if (value->type->kind == TypeKind::kFloat) plain = value->type->bytes;
  return std::min(plain, (bits / CHAR_BIT) + (plain * distinct / block_rows));
}

Size Sample::SizeOf(const Design& design) const {
  const Rows rows = RowsOf(design);
  const Exprs columns = design.Columns(family_);
  Size size{.input_rows = std::max(static_cast<double>(rows.size()), 0.5) / rate_};
  size.rows = design.is_grouped ? std::max(CountDistinct(columns, rows), 1.0) : size.input_rows;
  const bool is_laid_out = size.rows > kFewRows && !design.filters.empty();
  const double block_rows = std::min(size.rows, is_laid_out ? kLaidOutBlockRows : kUsualBlockRows);
  double width = 0;
  for (const Expr& column : columns) width += BytesPerValue(column, block_rows);
  const double summed_bytes = kBytesPerBit * std::log2(std::max(size.input_rows / size.rows, 1.0));
  if (design.is_grouped) width += kBytesPerCount;
  for (const auto& [value, kinds] : design.is_grouped ? design.measures : std::vector<Design::Measure>()) {
    const double own = BytesPerValue(value, block_rows);
    for (const catalog::MeasureKind kind : kinds) {
      using enum catalog::MeasureKind;
      if (kind == kSum) width += summed_bytes + kBytesPerCount;
      if (kind == kVariance) width += kBytesPerState;
      width += kind == kCount ? kBytesPerCount : own;
    }
  }
  size.bytes = kBytesPerFile + (size.rows * width);
  return size;
}

double Sample::ShareOf(const Expr& filter) const {
  auto share = shares_.find(filter->digest);
  if (share == shares_.end()) share = shares_.find(SubjectOf(filter));
  return share != shares_.end() ? share->second : kUsualShare;
}

/// Chao and Lin's estimator for sampling without replacement: the values seen once and twice tell of those unseen.
double EstimateDistinct(std::vector<std::uint64_t>& hashes, double rate) {
  std::ranges::sort(hashes);
  double seen = 0;
  double once = 0;
  double twice = 0;
  for (const auto run : hashes | std::views::chunk_by(std::equal_to())) {
    seen += 1;
    once += run.size() == 1 ? 1 : 0;
    twice += run.size() == 2 ? 1 : 0;
  }
  if (rate >= 1 || once == 0) return seen;
  return seen + (once * once / ((2 * twice) + (once * rate / (1 - rate))));
}

}  // namespace mirrorlake::advisor

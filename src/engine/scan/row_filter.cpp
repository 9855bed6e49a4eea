#include "engine/scan/row_filter.h"

#include "engine/common/scalars.h"

namespace mirrorlake::engine {
namespace {

using Form = BlockColumn::Form;

/// The most codes for which a table of verdicts is made.
constexpr uint32_t kLargestTable = 1U << 20U;
/// A Bloom filter costs about half of what the join does for a row. It is judged after this many rows.
constexpr idx_t kBloomTrialRows = 100'000;

/// The first and the last code of each run of admitted codes.
std::vector<std::pair<uint32_t, uint32_t>> CodeRanges(const algebra::ValueSet& values, const BlockColumn& column) {
  const uint32_t null_code = column.codes().largest();
  const Int128 end = Int128{null_code} + (column.has_null_code() ? 0 : 1);
  const auto code_of = [&](const std::optional<Scalar>& bound, Int128 otherwise) -> Int128 {
    if (!bound) return otherwise;
    const Int128 value = std::get<Int128>(*bound);
    if (value <= column.base()) return 0;
    return static_cast<Int128>(
        std::min(static_cast<UInt128>(value) - static_cast<UInt128>(column.base()), static_cast<UInt128>(end)));
  };
  std::vector<std::pair<uint32_t, uint32_t>> ranges;
  for (const algebra::Interval& interval : values.intervals()) {
    const Int128 low = code_of(interval.low, 0);
    const Int128 high = code_of(interval.high, end);
    if (low < high) ranges.emplace_back(low, high - 1);
  }
  if (column.has_null_code() && values.has_null()) ranges.emplace_back(null_code, null_code);
  return ranges;
}

/// Keeps what lies within the ends of `values`. False if it cannot, for this column.
bool MaskFlat(const algebra::ValueSet& values, const BlockColumn& column, RowSelection& selection) {
  const Vector& flat = column.flat();
  const PhysicalType type = flat.GetType().InternalType();
  const ValidityMask& validity = FlatVector::Validity(flat);
  if (values.intervals().empty() || (values.has_null() && !validity.AllValid())) return false;
  const std::optional<Scalar>& low = values.intervals().front().low;
  const std::optional<Scalar>& end = values.intervals().back().high;
  if (type == PhysicalType::INT64) {
    const Int128 first = low ? std::get<Int128>(*low) : INT64_MIN;
    const Int128 last = end ? std::get<Int128>(*end) - 1 : INT64_MAX;
    if (first < INT64_MIN || first > last || last > INT64_MAX) return false;
    MaskIntegers({FlatVector::GetData<int64_t>(flat), column.rows()}, static_cast<int64_t>(first),
                 static_cast<int64_t>(last), selection.Mask());
  } else if (flat.GetType().IsFloating()) {
    MaskFloats(flat.GetData(), GetTypeIdSize(type), column.rows(),
               low ? std::get<double>(*low) : -std::numeric_limits<double>::infinity(),
               end ? std::optional(std::get<double>(*end)) : std::nullopt, selection.Mask());
  } else {
    return false;
  }
  uint8_t* mask = selection.Mask();
  for (idx_t row = 0; row < column.rows() && !validity.AllValid(); ++row)
    mask[row] &= static_cast<uint8_t>(validity.RowIsValidUnsafe(row));
  return true;
}

}  // namespace

RowFilter::RowFilter(ClientContext& context, const ColumnFilter& filter)
    : context_(context), filter_(filter), executors_(filter.parts.size()) {
  for (const BFTableFilter* bloom : filter.blooms)
    blooms_.push_back({bloom, make_uniq<BFTableFilterState>(filter.type)});
}

bool RowFilter::StartBlock(const iceberg::Type& stored, const iceberg::ColumnMetrics& metrics, int64_t rows) {
  values_ = filter_.ValuesNow();
  is_in_values_ = layout::RowsPassing(values_, stored, metrics, rows) == layout::Passing::kAll;
  code_ranges_.clear();
  std::erase_if(blooms_,
                [](const Bloom& bloom) { return bloom.tested > kBloomTrialRows && 2 * bloom.passed > bloom.tested; });
  return !is_in_values_ || !blooms_.empty() || !std::ranges::all_of(filter_.parts, &ColumnFilter::Part::is_in_values);
}

void RowFilter::TestRanges(const BlockColumn& column, RowSelection& selection) {
  if (!is_in_values_ && column.form() == Form::kFlat)
    is_in_values_ = MaskFlat(values_, column, selection) && values_.intervals().size() == 1;
  if (is_in_values_ || column.form() != Form::kPacked || filter_.type.id() == LogicalTypeId::UUID) return;
  code_ranges_ = CodeRanges(values_, column);
  if (code_ranges_.empty()) {
    std::memset(selection.Mask(), 0, column.codes().count());
  } else {
    column.codes().MaskRange(code_ranges_.front().first, code_ranges_.back().second, selection.Mask());
  }
  is_in_values_ = code_ranges_.size() <= 1;
}

void RowFilter::TestCodes(const BlockColumn& column, RowSelection& selection) {
  uint32_t low = 0;
  if (column.form() == Form::kDictionary) {
    TestDictionary(column);
    if (std::ranges::find(passing_codes_, 0) == passing_codes_.end()) return;
  } else if (code_ranges_.size() > 1 && code_ranges_.back().second - code_ranges_.front().first < kLargestTable) {
    low = code_ranges_.front().first;
    passing_codes_.assign(code_ranges_.back().second - low + 1, 0);
    for (const auto& [first, last] : code_ranges_) std::memset(&passing_codes_[first - low], 1, last - first + 1);
    is_in_values_ = true;
  } else {
    return;
  }
  const RowSpan rows = selection.Rows();
  selection.Keep(column.codes().Select(rows, low, passing_codes_, selection.List()));
}

bool RowFilter::IsPending(idx_t part, const BlockColumn& column) const {
  const ColumnFilter::Part& test = filter_.parts[part];
  // An optional test is worth running on a dictionary, but not on every row.
  return !(is_in_values_ && test.is_in_values) && (!test.is_optional || column.form() == Form::kDictionary);
}

idx_t RowFilter::Evaluate(idx_t part, SelectionVector& passing, idx_t count) {
  if (!executors_[part]) executors_[part] = make_uniq<ExpressionExecutor>(context_, *filter_.parts[part].predicate);
  chunk_.SetCardinality(count);
  return executors_[part]->SelectExpression(chunk_, passing);
}

void RowFilter::TestDictionary(const BlockColumn& column) {
  const idx_t entries = idx_t{column.codes().largest()} + 1;
  passing_codes_.assign(entries, 1);
  if (chunk_.data.empty()) chunk_.Initialize(Allocator::DefaultAllocator(), {filter_.type});
  for (idx_t part = 0; part < filter_.parts.size(); ++part) {
    if (!IsPending(part, column)) continue;
    for (idx_t first = 0; first < entries; first += STANDARD_VECTOR_SIZE) {
      const idx_t count = std::min<idx_t>(STANDARD_VECTOR_SIZE, entries - first);
      chunk_.data[0].Slice(column.dictionary(), first, first + count);
      SelectionVector passing(count);
      const idx_t passed = Evaluate(part, passing, count);
      std::array<uint8_t, STANDARD_VECTOR_SIZE> passes{};
      for (idx_t i = 0; i < passed; ++i) passes[passed == count ? i : passing[i]] = 1;
      for (idx_t i = 0; i < count; ++i) passing_codes_[first + i] &= passes[i];
    }
  }
}

template <class Test>
void RowFilter::TestChunks(const BlockColumn& column, RowSelection& selection, const Test& test) {
  if (chunk_.data.empty()) chunk_.Initialize(Allocator::DefaultAllocator(), {filter_.type});
  const idx_t total = selection.Rows().count;
  uint32_t* survivors = selection.List();
  SelectionVector passing(STANDARD_VECTOR_SIZE);
  idx_t kept = 0;
  for (idx_t offset = 0; offset < total; offset += STANDARD_VECTOR_SIZE) {
    const RowSpan rows = selection.Rows(offset, STANDARD_VECTOR_SIZE);
    chunk_.Reset();
    column.Gather(rows, chunk_.data[0]);
    const idx_t passed = test(passing, rows.count);
    // Some of DuckDB's operators list rows out of order.
    if (passed < rows.count && !std::is_sorted(passing.data(), passing.data() + passed)) {
      std::sort(passing.data(), passing.data() + passed);
    }
    for (idx_t i = 0; i < passed; ++i) survivors[kept++] = rows[passed == rows.count ? i : passing[i]];
  }
  selection.Keep(kept);
}

void RowFilter::ApplyBloom(Bloom& bloom, const BlockColumn& column, RowSelection& selection) {
  bloom.tested += selection.Rows().count;
  TestChunks(column, selection, [&](SelectionVector& passing, idx_t count) {
    SelectionVector found;
    bloom.filter->Filter(chunk_.data[0], found, count, *bloom.state);
    if (found.IsSet()) std::copy_n(found.data(), count, passing.data());
    return count;
  });
  bloom.passed += selection.Rows().count;
}

void RowFilter::TestValues(const BlockColumn& column, RowSelection& selection) {
  for (idx_t part = 0; part < filter_.parts.size() && column.form() != Form::kDictionary; ++part) {
    if (!IsPending(part, column)) continue;
    TestChunks(column, selection,
               [&](SelectionVector& passing, idx_t count) { return Evaluate(part, passing, count); });
  }
  for (Bloom& bloom : blooms_) ApplyBloom(bloom, column, selection);
}

}  // namespace mirrorlake::engine

#include "engine/skipping/cell_finder.h"

#include "base/overloaded.h"
#include "engine/common/scalars.h"

namespace mirrorlake::engine {
namespace {

using layout::Cell;

/// How many of the bounds are not above the value, which for NaN is all. It has no branch to mispredict.
template <class Bound>
std::size_t BoundsUpTo(const std::vector<Bound>& bounds, const Bound& value) {
  if (bounds.empty()) return 0;
  std::size_t first = 0;
  for (std::size_t count = bounds.size(); count > 1; count -= count / 2)
    first += static_cast<std::size_t>(!(value < bounds[first + (count / 2)])) * (count / 2);
  return first + (value < bounds[first] ? 0 : 1);
}

}  // namespace

CellFinder::CellFinder(ClientContext& context, const Subjects& subjects, std::span<const layout::Scale> scales)
    : values_(context, subjects), scales_(scales) {
  for (const layout::Scale& scale : scales) {
    Bounds& bounds = bounds_.emplace_back();
    const auto add_integer = [&](Int128 integer) {
      if (integer <= ClampedToInt64(integer)) bounds.integers.push_back(ClampedToInt64(integer));
    };
    const Overloaded add{add_integer, [&](double real) { bounds.reals.push_back(real); },
                         [&](const string& text) {
                           bounds.texts.emplace_back(text);
                           bounds.texts_up_to[bounds.texts.back()] = bounds.texts.size();
                         }};
    for (const Scalar& bound : scale.bounds()) std::visit(add, bound);
  }
}

void CellFinder::Find(DataChunk& rows, Cell* cells, std::size_t width, const Visit& visit) {
  for (std::size_t subject = 0; subject < scales_.size(); ++subject) {
    Vector* values = values_.Compute(subject, rows);
    if (values != nullptr) FindOne(subject, *values, rows.size(), cells + subject, width);
    if (values != nullptr && visit) visit(subject, *values);
    for (idx_t row = 0; values == nullptr && row < rows.size(); ++row)
      cells[(row * width) + subject] = layout::kUnknownCell;
    for (const sel_t row : values_.failed()) cells[(row * width) + subject] = layout::kUnknownCell;
  }
}

void CellFinder::FindOne(std::size_t subject, Vector& values, idx_t count, Cell* cells, std::size_t width) const {
  UnifiedVectorFormat format;
  values.ToUnifiedFormat(count, format);
  const auto fill = [&](const auto& bounds_up_to) {
    for (idx_t row = 0; row < count; ++row) {
      const idx_t index = format.sel->get_index(row);
      cells[row * width] = format.validity.RowIsValid(index)
                               ? static_cast<Cell>(layout::kFirstValueCell + bounds_up_to(index))
                               : layout::kNullCell;
    }
  };
  const auto fill_as = [&]<class Stored, class Bound>(Stored, const std::vector<Bound>& bounds) {
    fill([&](idx_t index) { return BoundsUpTo<Bound>(bounds, Load<Stored>(format.data + (index * sizeof(Stored)))); });
  };
  const Bounds& bounds = bounds_[subject];
  const std::vector<Scalar>& scalars = scales_[subject].bounds();
  const auto of_text = [&](idx_t index) {
    const string_t& text = UnifiedVectorFormat::GetData<string_t>(format)[index];
    const auto known = bounds.texts_up_to.find(text);
    return known != bounds.texts_up_to.end() ? known->second : BoundsUpTo(bounds.texts, text);
  };
  // A type without scalars has no bounds.
  switch (scalars.empty() ? PhysicalType::INVALID : values.GetType().InternalType()) {
    case PhysicalType::INVALID: fill([](idx_t) { return 0; }); break;
    case PhysicalType::BOOL:
    case PhysicalType::INT8: fill_as(int8_t{}, bounds.integers); break;
    case PhysicalType::INT16: fill_as(int16_t{}, bounds.integers); break;
    case PhysicalType::INT32: fill_as(int32_t{}, bounds.integers); break;
    case PhysicalType::INT64: fill_as(int64_t{}, bounds.integers); break;
    case PhysicalType::FLOAT: fill_as(float{}, bounds.reals); break;
    case PhysicalType::DOUBLE: fill_as(double{}, bounds.reals); break;
    case PhysicalType::VARCHAR: fill(of_text); break;
    default: fill([&](idx_t index) { return BoundsUpTo(scalars, ScalarAt(values.GetType(), format.data, index)); });
  }
}

}  // namespace mirrorlake::engine

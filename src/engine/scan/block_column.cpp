#include "engine/scan/block_column.h"

#include <climits>
#include <numeric>

#include "engine/common/scalars.h"
#include "engine/scan/vector_copy.h"

namespace mirrorlake::engine {
namespace {

/// What a cache entry costs beside its values.
constexpr idx_t kEntryBytes = 512;

idx_t BytesOf(Vector& values, idx_t rows) {
  const PhysicalType type = values.GetType().InternalType();
  idx_t bytes = (rows * GetTypeIdSize(type)) + (rows / CHAR_BIT);
  if (type == PhysicalType::VARCHAR) {
    for (idx_t row = 0; row < rows; ++row) {
      const string_t& text = FlatVector::GetData<string_t>(values)[row];
      if (!FlatVector::IsNull(values, row) && !text.IsInlined()) bytes += text.GetSize();
    }
  } else if (type == PhysicalType::LIST) {
    bytes += BytesOf(ListVector::GetEntry(values), ListVector::GetListSize(values));
  } else if (type == PhysicalType::ARRAY) {
    bytes += BytesOf(ArrayVector::GetEntry(values), rows * ArrayType::GetSize(values.GetType()));
  } else if (type == PhysicalType::STRUCT) {
    for (const auto& field : StructVector::GetEntries(values)) bytes += BytesOf(*field, rows);
  }
  return bytes;
}

/// Operators take their quick path only if there is no mask at all.
void DropNeedlessMask(Vector& values, idx_t rows) {
  if (FlatVector::Validity(values).CheckAllValid(rows)) FlatVector::Validity(values).Reset(rows);
}

}  // namespace

BlockColumn::BlockColumn(Vector values, idx_t rows, const ColumnIndex& wanted) : rows_(rows) {
  DropNeedlessMask(values, rows);
  if (values.GetType().id() == LogicalTypeId::STRUCT) {
    SplitFields(values, rows, wanted);
  } else if (values.GetType().InternalType() == PhysicalType::LIST && ListVector::GetListSize(values) < UINT32_MAX) {
    SplitLists(values, rows);
  } else if (rows > 0 && TryPack(values, rows)) {
    form_ = Form::kPacked;
    bytes_ = kEntryBytes + codes_.bytes();
  } else {
    bytes_ = kEntryBytes + BytesOf(values, rows);
    flat_ = make_uniq<Vector>(std::move(values));
  }
}

BlockColumn::BlockColumn(Vector& dictionary, const std::vector<uint32_t>& positions)
    : form_(Form::kDictionary), rows_(positions.size()) {
  const auto largest =
      static_cast<uint32_t>(Extremes(positions.data(), sizeof(uint32_t), false, positions.size()).second);
  const idx_t entries = idx_t{largest} + 1;
  codes_ = Codes(positions.data(), sizeof(uint32_t), positions.size(), 0, largest);
  dictionary_ = DictionaryVector::CreateReusableDictionary(dictionary.GetType(), entries);
  VectorOperations::Copy(dictionary, dictionary_->data, entries, 0, 0);
  DropNeedlessMask(dictionary_->data, entries);
  bytes_ = kEntryBytes + codes_.bytes() + BytesOf(dictionary_->data, entries);
}

void BlockColumn::SplitFields(Vector& values, idx_t rows, const ColumnIndex& wanted) {
  form_ = Form::kFields;
  nested_validity_.Initialize(FlatVector::Validity(values));
  bytes_ = kEntryBytes + (rows / CHAR_BIT);
  const vector<ColumnIndex>& named = wanted.GetChildIndexes();
  for (const unique_ptr<Vector>& field : StructVector::GetEntries(values)) {
    const auto part = std::ranges::find(named, parts_.size(), &ColumnIndex::GetPrimaryIndex);
    std::unique_ptr<BlockColumn>& column = parts_.emplace_back();
    if (part == named.end() && !named.empty()) continue;
    column = std::make_unique<BlockColumn>(std::move(*field), rows, part == named.end() ? ColumnIndex(0) : *part);
    bytes_ += column->bytes_;
  }
}

void BlockColumn::SplitLists(Vector& values, idx_t rows) {
  form_ = Form::kLists;
  nested_validity_.Initialize(FlatVector::Validity(values));
  lists_.resize(rows);
  const list_entry_t* lists = ListVector::GetData(values);
  for (idx_t row = 0; row < rows; ++row) {
    if (nested_validity_.RowIsValid(row)) lists_[row] = {lists[row].offset, lists[row].length};
  }
  const idx_t items = ListVector::GetListSize(values);
  parts_.push_back(std::make_unique<BlockColumn>(std::move(ListVector::GetEntry(values)), items));
  bytes_ = kEntryBytes + (rows * sizeof(lists_[0])) + (rows / CHAR_BIT) + parts_[0]->bytes_;
}

bool BlockColumn::TryPack(Vector& values, idx_t rows) {
  const PhysicalType type = values.GetType().InternalType();
  bool is_signed = false;
  if (!WithIntegerType(type, [&]<class T>(T) { is_signed = static_cast<T>(-1) < T{}; })) return false;
  const idx_t width = GetTypeIdSize(type);
  data_ptr_t data = FlatVector::GetData(values);
  std::vector<idx_t> nulls;
  if (const ValidityMask& validity = FlatVector::Validity(values); !validity.AllValid()) {
    // A NULL's slot holds anything, so it is given some other row's value, which moves neither extreme.
    Int128 filler = 0;
    for (idx_t row = 0; row < rows; ++row) {
      if (!validity.RowIsValid(row))
        nulls.push_back(row);
      else
        std::memcpy(&filler, data + (row * width), width);
    }
    for (const idx_t row : nulls) std::memcpy(data + (row * width), &filler, width);
  }
  const auto [least, greatest] = Extremes(data, width, is_signed, rows);
  const UInt128 span = static_cast<UInt128>(greatest) - static_cast<UInt128>(least);
  // Codes are never wider than the values, and one of them may be needed for NULL.
  const UInt128 largest_code = (UInt128{1} << (CHAR_BIT * std::min(width, sizeof(uint32_t)))) - 1;
  if (span >= largest_code) return false;
  base_ = least;
  has_null_code_ = !nulls.empty();
  codes_ = Codes(data, width, rows, base_, static_cast<uint32_t>(span) + (has_null_code_ ? 1 : 0));
  for (const idx_t row : nulls) codes_.Set(row, codes_.largest());
  return true;
}

void BlockColumn::Gather(RowSpan rows, Vector& out) const {
  if (form_ == Form::kDictionary) {
    SelectionVector positions(rows.count);
    codes_.Unpack(rows, 0, positions.data(), sizeof(sel_t));
    out.Dictionary(dictionary_, positions);
  } else if (form_ == Form::kFlat && rows.list == nullptr && !out.GetType().IsNested()) {
    out.Slice(*flat_, rows.first, rows.first + rows.count);
  } else {
    GatherOwn(rows, out);
  }
}

void BlockColumn::GatherOwn(RowSpan rows, Vector& out) const {
  switch (form_) {
    case Form::kPacked: GatherPacked(rows, out); break;
    case Form::kFields: GatherFields(rows, out); break;
    case Form::kLists: GatherLists(rows, out); break;
    default: GatherFlat(rows, out);
  }
  CopyNulls(nested_validity_, rows, out);
}

void BlockColumn::GatherPacked(RowSpan rows, Vector& out) const {
  const idx_t width = GetTypeIdSize(out.GetType().InternalType());
  data_ptr_t data = FlatVector::GetData(out);
  codes_.Unpack(rows, base_, data, width);
  if (!has_null_code_) return;
  std::vector<uint32_t> codes(rows.count);
  codes_.Unpack(rows, 0, codes.data(), sizeof(uint32_t));
  ValidityMask& validity = FlatVector::Validity(out);
  for (idx_t i = 0; i < rows.count; ++i) {
    if (codes[i] != codes_.largest()) continue;
    validity.SetInvalid(i);
    // Some operators look at a NULL's slot, so it must hold a value of the type.
    std::memset(data + (i * width), 0, width);
  }
}

void BlockColumn::GatherFields(RowSpan rows, Vector& out) const {
  const vector<unique_ptr<Vector>>& parts = StructVector::GetEntries(out);
  for (idx_t i = 0; i < parts_.size(); ++i) {
    if (!parts_[i]) {
      parts[i]->SetVectorType(VectorType::CONSTANT_VECTOR);
      ConstantVector::SetNull(*parts[i], true);
    } else {
      parts_[i]->GatherOwn(rows, *parts[i]);
    }
  }
}

void BlockColumn::GatherLists(RowSpan rows, Vector& out) const {
  RowSpan items;
  bool is_one_run = true;
  list_entry_t* lists = ListVector::GetData(out);
  for (idx_t i = 0; i < rows.count; ++i) {
    const auto [first, count] = lists_[rows[i]];
    if (items.count == 0) items.first = first;
    is_one_run &= count == 0 || first == items.first + items.count;
    lists[i] = {items.count, count};
    items.count += count;
  }
  std::vector<uint32_t> listed(is_one_run ? 0 : items.count);
  for (idx_t i = 0; i < rows.count && !is_one_run; ++i) {
    const list_entry_t& list = lists[i];
    std::ranges::iota(std::span(listed).subspan(list.offset, list.length), lists_[rows[i]].first);
  }
  if (!is_one_run) items.list = listed.data();
  ListVector::Reserve(out, items.count);
  ListVector::SetListSize(out, items.count);
  if (items.count > 0) parts_[0]->GatherOwn(items, ListVector::GetEntry(out));
}

void BlockColumn::GatherFlat(RowSpan rows, Vector& out) const {
  if (!out.GetType().IsNested()) {
    CopyRows(*flat_, rows, out);
    if (out.GetType().InternalType() == PhysicalType::VARCHAR) StringVector::AddHeapReference(out, *flat_);
  } else if (rows.list == nullptr) {
    VectorOperations::Copy(*flat_, out, rows.first + rows.count, rows.first, 0);
  } else {
    const SelectionVector list(const_cast<sel_t*>(rows.list));  // NOLINT(*-const-cast): only read.
    VectorOperations::Copy(*flat_, out, list, rows.count, 0, 0);
  }
}

}  // namespace mirrorlake::engine

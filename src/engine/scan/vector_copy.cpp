#include "engine/scan/vector_copy.h"

namespace mirrorlake::engine {
namespace {

void CopyData(const Vector& from, RowSpan rows, Vector& to, idx_t at) {
  const idx_t width = GetTypeIdSize(from.GetType().InternalType());
  CopyValues(from.GetData(), width, rows, to.GetData() + (at * width));
}

/// Parquet's dictionaries all end in a NULL, which most chunks do not use.
void AppendEntries(const Vector& dictionary, RowSpan rows, Vector& to, idx_t at) {
  if (rows.count == 0) return;
  CopyData(dictionary, rows, to, at);
  const auto last = static_cast<idx_t>(Extremes(rows.list, sizeof(*rows.list), false, rows.count).second);
  const ValidityMask& validity = FlatVector::Validity(dictionary);
  if (!validity.CheckAllValid(last + 1)) CopyNulls(validity, rows, to, at);
}

void AppendLists(Vector& from, idx_t count, Vector& to, idx_t at) {
  const idx_t earlier = ListVector::GetListSize(to);
  const idx_t items = ListVector::GetListSize(from);
  ListVector::Reserve(to, earlier + items);
  AppendRows(ListVector::GetEntry(from), items, ListVector::GetEntry(to), earlier);
  ListVector::SetListSize(to, earlier + items);
  const ValidityMask& validity = FlatVector::Validity(from);
  const list_entry_t* lists = ListVector::GetData(from);
  list_entry_t* copies = ListVector::GetData(to) + at;
  for (idx_t row = 0; row < count; ++row) {
    const list_entry_t list = validity.RowIsValid(row) ? lists[row] : list_entry_t(0, 0);
    copies[row] = {earlier + list.offset, list.length};
  }
}

}  // namespace

void CopyNulls(const ValidityMask& from, RowSpan rows, Vector& to, idx_t at) {
  if (from.AllValid()) return;
  for (idx_t i = 0; i < rows.count; ++i) {
    if (!from.RowIsValidUnsafe(rows[i])) FlatVector::Validity(to).SetInvalid(at + i);
  }
}

void CopyRows(const Vector& from, RowSpan rows, Vector& to, idx_t at) {
  CopyData(from, rows, to, at);
  CopyNulls(FlatVector::Validity(from), rows, to, at);
}

void AppendRows(Vector& from, idx_t count, Vector& to, idx_t at) {
  const PhysicalType type = from.GetType().InternalType();
  const bool is_flat = from.GetVectorType() == VectorType::FLAT_VECTOR;
  const bool is_looked_up = from.GetVectorType() == VectorType::DICTIONARY_VECTOR &&
                            DictionaryVector::SelVector(from).IsSet() &&
                            DictionaryVector::Child(from).GetVectorType() == VectorType::FLAT_VECTOR;
  if (is_flat && TypeIsConstantSize(type)) {
    CopyRows(from, {.count = count}, to, at);
  } else if (is_looked_up && TypeIsConstantSize(type)) {
    AppendEntries(DictionaryVector::Child(from), {.list = DictionaryVector::SelVector(from).data(), .count = count}, to,
                  at);
  } else if (is_flat && type == PhysicalType::LIST) {
    AppendLists(from, count, to, at);
    CopyNulls(FlatVector::Validity(from), {.count = count}, to, at);
  } else if (is_flat && type == PhysicalType::STRUCT) {
    for (const auto& [field, copy] : std::views::zip(StructVector::GetEntries(from), StructVector::GetEntries(to)))
      AppendRows(*field, count, *copy, at);
    CopyNulls(FlatVector::Validity(from), {.count = count}, to, at);
  } else {
    VectorOperations::Copy(from, to, count, 0, at);
  }
}

}  // namespace mirrorlake::engine

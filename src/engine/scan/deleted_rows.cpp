#include "engine/scan/deleted_rows.h"

#include <duckdb/function/create_sort_key.hpp>

#include <unordered_set>

#include "engine/scan/whole_file.h"

namespace mirrorlake::engine {
namespace {

/// The keys that an equality delete file lists. They are kept, as it may apply to thousands of data files.
struct DeletedKeys final : ObjectCacheEntry {
  std::unordered_set<string> keys;
  idx_t bytes = sizeof(*this);

  static string ObjectType() { return "mirrorlake_deleted_keys"; }
  string GetObjectType() override { return ObjectType(); }
  optional_idx GetEstimatedCacheMemory() const override { return bytes; }
};

/// Likewise, the positions that a shared delete file lists, by data file.
struct SharedPositions final : ObjectCacheEntry {
  std::map<string, iceberg::Positions, std::less<>> by_file;
  idx_t bytes = sizeof(*this);

  static string ObjectType() { return "mirrorlake_shared_positions"; }
  string GetObjectType() override { return ObjectType(); }
  optional_idx GetEstimatedCacheMemory() const override { return bytes; }
};

shared_ptr<SharedPositions> ReadShared(ClientContext& context, const LakeTable& table,
                                       const iceberg::DataFile& deletes) {
  const string name = "@" + deletes.path;
  if (auto known = ObjectCache::GetObjectCache(context).Get<SharedPositions>(name)) return known;
  auto shared = make_shared_ptr<SharedPositions>();
  auto last = shared->by_file.end();
  ForEachChunk(context, *table.DeleteFileTable(), deletes, 0, Caching::kAll, [&](DataChunk& chunk) {
    chunk.Flatten();
    for (idx_t row = 0; row < chunk.size(); ++row) {
      const string_t& path = FlatVector::GetData<string_t>(chunk.data[0])[row];
      if (last == shared->by_file.end() || path != string_t(last->first)) {
        last = shared->by_file.try_emplace(path.GetString()).first;
        shared->bytes += path.GetSize();
      }
      last->second.push_back(FlatVector::GetData<int64_t>(chunk.data[1])[row]);
    }
    shared->bytes += chunk.size() * sizeof(int64_t);
  });
  BlockReader(context, table).Offer(name, shared);
  return shared;
}

iceberg::Positions Listed(ClientContext& context, const LakeTable& table, const iceberg::DataFile& data,
                          const iceberg::DataFile& deletes) {
  iceberg::Positions positions;
  if (deletes.IsSharedDeletes()) {
    const shared_ptr<SharedPositions> shared = ReadShared(context, table, deletes);
    if (const auto own = shared->by_file.find(data.path); own != shared->by_file.end()) positions = own->second;
  } else {
    ForEachChunk(context, *table.DeleteFileTable(), deletes, 1, Caching::kAll, [&](DataChunk& chunk) {
      chunk.Flatten();
      positions.append_range(std::span(FlatVector::GetData<int64_t>(chunk.data[0]), chunk.size()));
    });
  }
  if (!std::ranges::is_sorted(positions))
    throw IOException("Cannot read %s: its positions are out of order", table.iceberg().Locate(deletes.path).string());
  return positions;
}

/// Visits each row's values as bytes, in which NULL equals NULL.
void ForEachKey(ClientContext& context, const LakeTable& keys, const iceberg::DataFile& file, const auto& visit) {
  const vector<OrderModifiers> order(keys.types().size(), {OrderType::ASCENDING, OrderByNullType::NULLS_LAST});
  ForEachChunk(context, keys, file, 0, Caching::kAll, [&](DataChunk& chunk) {
    Vector encoded(LogicalType::BLOB);
    CreateSortKeyHelpers::CreateSortKey(chunk, order, encoded);
    encoded.Flatten(chunk.size());
    for (const string_t& key : std::span(FlatVector::GetData<string_t>(encoded), chunk.size())) visit(key.GetString());
  });
}

/// A column counts even if it has been dropped since.
iceberg::Field KeyColumn(const iceberg::TableMetadata& table, FieldId id) {
  const iceberg::Field* found = table.schema.Find(id);
  for (auto schema = table.earlier_schemas.rbegin(); found == nullptr && schema != table.earlier_schemas.rend();
       ++schema)
    found = schema->Find(id);
  if (found == nullptr) throw NotImplementedException("Equality deletes by a field within a struct are not supported");
  return *found;
}

iceberg::Positions Matching(ClientContext& context, const LakeTable& table, const iceberg::DataFile& data,
                            const iceberg::DataFile& deletes) {
  iceberg::Schema schema;
  for (const FieldId id : deletes.equality_ids) schema.columns.push_back(KeyColumn(table.iceberg().metadata(), id));
  if (schema.columns.empty()) throw IOException("Cannot read %s: its manifest names none of its columns", deletes.path);
  const TablePtr keys = table.WithColumns(std::move(schema));
  ObjectCache& cache = ObjectCache::GetObjectCache(context);
  const string name = std::format("={}#{}", deletes.path, keys->shape());
  shared_ptr<DeletedKeys> deleted = cache.Get<DeletedKeys>(name);
  if (!deleted) {
    deleted = make_shared_ptr<DeletedKeys>();
    ForEachKey(context, *keys, deletes, [&](string key) {
      deleted->bytes += key.size() + (2 * sizeof(string));
      deleted->keys.insert(std::move(key));
    });
    BlockReader(context, *keys).Offer(name, deleted);
  }
  iceberg::Positions positions;
  int64_t row = 0;
  ForEachKey(context, *keys, data, [&](const string& key) {
    if (deleted->keys.contains(key)) positions.push_back(row);
    ++row;
  });
  return positions;
}

}  // namespace

iceberg::Positions RowsDeletedBy(ClientContext& context, const LakeTable& table, const iceberg::DataFile& data,
                                 const iceberg::DataFile& deletes) {
  const bool is_by_value = deletes.content == iceberg::DataFile::Content::kEqualityDeletes;
  return (is_by_value ? Matching : Listed)(context, table, data, deletes);
}

}  // namespace mirrorlake::engine

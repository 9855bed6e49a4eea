#include "engine/skipping/table_layout.h"

namespace mirrorlake::engine {
namespace {

/// A file takes about this many times its size once it is decoded, and a bound subject about so many bytes.
constexpr idx_t kLayoutGrowth = 8;
constexpr idx_t kSubjectBytes = 4096;

template <class Contents>
struct Cached final : ObjectCacheEntry {
  std::shared_ptr<const Contents> contents;
  idx_t bytes = sizeof(Cached);
  bool may_be_there = false;

  string Read(const iceberg::Table& table, const Path& path) try {
    return table.file_system().Read(path);
  } catch (const Error&) {
    may_be_there = !table.file_system().IsGone(path);
    throw;
  }

  static string ObjectType() { return "mirrorlake_layout"; }
  string GetObjectType() override { return ObjectType(); }
  optional_idx GetEstimatedCacheMemory() const override { return bytes; }
};

/// `fill` sets the entry's contents and adds to its bytes, or throws. Each kind of contents has keys of its own.
template <class Contents>
std::shared_ptr<const Contents> ThroughCache(ClientContext& context, const string& key, const auto& fill) {
  ObjectCache& cache = ObjectCache::GetObjectCache(context);
  shared_ptr<Cached<Contents>> entry = cache.Get<Cached<Contents>>(key);
  if (entry) return entry->contents;
  entry = make_shared_ptr<Cached<Contents>>();
  try {
    fill(*entry);
  } catch (const Error&) {
    // A file that is gone or damaged stays so, but one that could not be read now may be the next time.
    if (entry->may_be_there) return nullptr;
  }
  cache.Put(key, entry);
  return entry->contents;
}

string SubjectsKey(const LakeTable& table) {
  return std::format("subjects {} {}", table.shape(), table.iceberg().metadata_file().string());
}

string BitsKey(const iceberg::DataFile& file) { return "bits " + file.path; }

}  // namespace

void TableLayout::Forget(ObjectCache& cache, const LakeTable& table, const iceberg::Files& files) {
  cache.Delete(SubjectsKey(table));
  for (const iceberg::DataFile* file : files) cache.Delete(BitsKey(*file));
}

std::shared_ptr<const TableLayout> TableLayout::Of(ClientContext& context, const LakeTable& table) {
  const iceberg::Table& version = table.iceberg();
  const string* name = version.metadata().LayoutFile();
  if (name == nullptr) return nullptr;
  const auto read = [&](Cached<StoredLayout>& entry) {
    const string bytes = entry.Read(version, version.Locate(*name));
    entry.contents = std::make_shared<StoredLayout>(layout::Learned::Decode(bytes), Digest::Of(*name));
    entry.bytes += kLayoutGrowth * bytes.size();
  };
  const auto stored = ThroughCache<StoredLayout>(context, "layout " + *name, read);
  if (!stored) return nullptr;
  const auto bind = [&](Cached<TableLayout>& entry) {
    entry.contents = std::make_shared<TableLayout>(context, table, stored);
    entry.bytes += kSubjectBytes * stored->learned.subjects.size();
  };
  return ThroughCache<TableLayout>(context, SubjectsKey(table), bind);
}

TableLayout::TableLayout(ClientContext& context, const LakeTable& table, std::shared_ptr<const StoredLayout> stored)
    : stored_(std::move(stored)),
      subjects_(context, table, learned().subjects),
      written_meanings_(subjects_.Meanings(learned().settings)) {}

layout::Filter TableLayout::FilterOf(const Exprs& predicates) const {
  return layout::FilterOf(predicates, subjects(), learned().scales);
}

std::shared_ptr<const layout::FileBits> TableLayout::BitsOf(ClientContext& context, const LakeTable& table,
                                                            const iceberg::DataFile& file) const {
  auto bits = ThroughCache<layout::FileBits>(context, BitsKey(file), [&](Cached<layout::FileBits>& entry) {
    const Path data = table.iceberg().Locate(file.path);
    if (!FileStamp::Of(data)) return;
    auto decoded = std::make_shared<const layout::FileBits>(
        layout::FileBits::Decode(entry.Read(table.iceberg(), SideFileOf(data))));
    if (decoded->data_file != data.filename() || decoded->RowsIn(decoded->AllBlocks()) != file.rows) return;
    entry.bytes += decoded->masks.size() * sizeof(layout::BlockMask);
    entry.contents = std::move(decoded);
  });
  const bool is_ours = bits && bits->meaning.layout == stored_->id && bits->masks.size() == stored_->masks &&
                       bits->meaning.subjects.size() == subjects().size();
  return is_ours ? bits : nullptr;
}

bool TableLayout::LacksBits(ClientContext& context, const LakeTable& table, const iceberg::DataFile& file) const {
  const auto bits = BitsOf(context, table, file);
  // A subject that can no longer be computed has no meaning.
  const auto is_kept = [](const Digest& now, const Digest& then) { return now == then || now == Digest(); };
  return !bits || !std::ranges::equal(written_meanings_, bits->meaning.subjects, is_kept);
}

}  // namespace mirrorlake::engine

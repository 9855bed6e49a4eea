#include "lake/needed_files.h"

#include "iceberg/delta.h"
#include "lake/workloads.h"

namespace mirrorlake::lake {

void NeededFiles::AddCommits(const std::vector<catalog::ObjectId>& commits, std::vector<std::string>& notices) {
  // In the order of time, each differs little from the one before.
  std::multimap<std::int64_t, catalog::ObjectId> by_time;
  for (const catalog::ObjectId& id : commits) by_time.emplace(catalog_.GetCommit(id).time_us, id);
  std::optional<catalog::Contents> last;
  for (const auto& [time, id] : by_time) {
    const catalog::Contents contents = catalog_.ContentsOf(id);
    catalog::Changes news = last ? catalog::Changes() : contents.All();
    for (const auto& [content, change] : last ? last->DifferencesTo(contents) : catalog::Differences())
      news[content] = change.after;
    for (const auto& [key, content] : news) {
      try {
        if (content && content->kind == catalog::ContentKind::kTable) AddVersion(storage_.root / content->definition);
      } catch (const Error& error) {
        notices.push_back(std::format("No file of {} was removed, as there is no telling which it needs. {}",
                                      content->FullName(), error.what()));
      }
    }
    last = contents;
  }
}

void NeededFiles::AddMaterialization(const catalog::StoredMaterialization& stored) {
  try {
    const iceberg::Table::Ptr table = AddVersion(storage_.root / stored.metadata_file);
    if (!table) return;
    for (const auto& property : table->metadata().properties) {
      if (iceberg::IsInput(property) && property.second.starts_with(engine::kTablesFolder))
        inputs_[FolderOf(storage_.root / property.second)].insert(storage_.root / property.second);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its next refresh starts afresh, in another folder.
  }
}

void NeededFiles::AddChanges(const catalog::ObjectId& commit) {
  for (const auto& [key, content] : inputs_.empty() ? catalog::Changes() : catalog_.ContentsOf(commit).All()) {
    const Path now = storage_.root / content->definition;
    const auto inputs = content->kind == catalog::ContentKind::kTable ? inputs_.find(FolderOf(now)) : inputs_.end();
    if (inputs == inputs_.end()) continue;
    for (const Path& then : inputs->second) {
      try {
        const auto table = iceberg::Table::Open(storage_.files, now);
        const auto delta = iceberg::Delta::Between(iceberg::Table::Open(storage_.files, then, table.get()), table);
        if (!delta.IsWorthKeeping()) continue;
        files_.insert(then);
        for (const Path& file : delta.FilesNeeded()) files_.insert({file, SideFileOf(file)});
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): then the next refresh is a full one.
      }
    }
  }
}

bool NeededFiles::Has(const Path& folder, const Path& file) const {
  return whole_folders_.contains(folder) || files_.contains(file) ||
         (HasAnyOf(folder) && file.string().ends_with(kWorkloadExtension));
}

iceberg::Table::Ptr NeededFiles::AddVersion(const Path& metadata_file) {
  const Path folder = FolderOf(metadata_file);
  folders_.insert(folder);
  if (whole_folders_.contains(folder) || !files_.insert(metadata_file).second) return nullptr;
  try {
    auto table = iceberg::Table::Open(storage_.files, metadata_file);
    files_.insert(table->Locate(table->metadata().Current().manifest_list));
    if (const std::string* layout = table->metadata().LayoutFile()) files_.insert(table->Locate(*layout));
    for (const auto& manifest : table->manifests()) {
      if (!files_.insert(manifest->path()).second) continue;
      for (const iceberg::DataFile& file : manifest->files()) {
        const Path path = table->Locate(file.path);
        files_.insert({path, SideFileOf(path)});
      }
    }
    return table;
  } catch (const Error&) {
    whole_folders_.insert(folder);
    throw;
  }
}

}  // namespace mirrorlake::lake

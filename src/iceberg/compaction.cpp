#include "iceberg/compaction.h"

#include <algorithm>

#include "base/digest.h"
#include "iceberg/values.h"

namespace mirrorlake::iceberg {

std::vector<Files> PlanCompaction(const Table& table, const Compaction& options, const Files& wanted,
                                  std::int64_t full_rows, const std::function<bool(const DataFile&)>& is_outdated) {
  const auto needs_rewriting = [&](const DataFile* file) {
    // Not all engines honour a default that is only in the schema.
    const auto lacks_default = [&](const Field& column) {
      return !column.initial_default.empty() && !file->metrics.contains(column.id);
    };
    return file->bytes > options.most_bytes || !table.DeletesOf(*file).empty() || is_outdated(*file) ||
           std::ranges::any_of(table.metadata().schema.columns, lacks_default);
  };
  const bool has_layout = table.metadata().HasLayout();
  std::map<std::string, std::vector<Files>> runs_by_partition;
  for (const DataFile* file : wanted) runs_by_partition[file->PartitionKey()].resize(1);
  for (const DataFile* file : table.DataFiles()) {
    const auto runs = runs_by_partition.find(file->PartitionKey());
    if (runs == runs_by_partition.end()) continue;
    if (needs_rewriting(file) || (file->bytes < options.least_bytes && file->rows < full_rows / 4 * 3)) {
      runs->second.back().push_back(file);
    } else if (!has_layout) {
      runs->second.emplace_back();
    }
  }
  std::vector<Files> groups;
  for (const auto& [partition, runs] : runs_by_partition) {
    for (const Files& run : runs) {
      const bool are_many = std::ssize(run) >= std::max<std::int64_t>(options.fewest_files, 2);
      if (!are_many && std::ranges::none_of(run, needs_rewriting)) continue;
      // The writer sorts rows into their partitions, so one pass serves them all.
      if (!has_layout || groups.empty()) groups.emplace_back();
      groups.back().insert(groups.back().end(), run.begin(), run.end());
    }
  }
  return groups;
}

Files PlanTidying(const Table& table, std::int64_t full_rows) {
  constexpr std::int64_t kRowsPerDeleted = 8;
  constexpr std::size_t kFewestMerged = 4;
  std::map<std::string, Files> small_by_partition;
  Files chosen;
  for (const DataFile* file : table.DataFiles()) {
    std::int64_t deleted = 0;
    for (const DataFile* deletes : table.DeletesOf(*file)) deleted += deletes->rows;
    if (deleted * kRowsPerDeleted > file->rows) {
      chosen.push_back(file);
    } else if (file->rows < full_rows / 2 && file->bytes < Compaction().target_bytes / 2) {
      small_by_partition[file->PartitionKey()].push_back(file);
    }
  }
  for (auto& [partition, files] : small_by_partition) {
    // Up to the last file that those before it would make half as large again.
    std::ranges::sort(files, {}, &DataFile::rows);
    std::size_t count = 0;
    std::int64_t smaller = 0;
    for (std::size_t i = 0; i < files.size(); smaller += files[i++]->rows) {
      if (files[i]->rows <= 2 * smaller) count = i + 1;
    }
    if (count >= kFewestMerged) std::copy_n(files.begin(), count, std::back_inserter(chosen));
  }
  return chosen;
}

}  // namespace mirrorlake::iceberg

#include "iceberg/compaction.h"

#include <algorithm>

#include "base/digest.h"
#include "iceberg/values.h"

namespace mirrorlake::iceberg {
namespace {

Digest PartitionOf(const TableMetadata& table, const DataFile& file) {
  Digester digester;
  for (std::size_t i = 0; i < file.partition.size(); ++i) {
    digester.Add(file.partition[i].has_value());
    if (file.partition[i]) digester.Add(EncodeValue(table.TypeOf(table.partitioning[i]), *file.partition[i]));
  }
  return digester.Finish();
}

}  // namespace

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
  std::map<Digest, std::vector<Files>> runs_by_partition;
  for (const DataFile* file : wanted) runs_by_partition[PartitionOf(table.metadata(), *file)].resize(1);
  for (const DataFile* file : table.DataFiles()) {
    const auto runs = runs_by_partition.find(PartitionOf(table.metadata(), *file));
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

}  // namespace mirrorlake::iceberg

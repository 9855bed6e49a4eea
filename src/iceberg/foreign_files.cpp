#include "iceberg/foreign_files.h"

#include <nlohmann/json.hpp>

#include <array>

#include "base/error.h"

namespace mirrorlake::iceberg {
namespace {

using Content = DataFile::Content;

constexpr std::array kTotals = {"total-records", "total-position-deletes", "total-data-files", "total-delete-files",
                                "total-files-size"};

void ForEachFile(const Manifests& manifests, bool of_deletes, const auto& visit) {
  for (const auto& manifest : manifests) {
    if (manifest->entry().has_deletes == of_deletes) std::ranges::for_each(manifest->files(), visit);
  }
}

bool Applies(const DataFile& deletes, const DataFile& data) {
  if (deletes.content == Content::kEqualityDeletes) return data.sequence_number < deletes.sequence_number;
  const ColumnMetrics& paths = deletes.MetricsOf(DeleteFileSchema().columns[0].id);
  return data.sequence_number <= deletes.sequence_number && paths.lower <= Scalar(data.path) &&
         (!paths.upper || Scalar(data.path) <= paths.upper);
}

/// We would write such a column as binary of any length, which its owner could not read.
void RefuseFixed(const std::vector<Field>& fields) {
  for (const Field& field : fields) {
    if (field.type.kind == TypeKind::kFixed)
      Fail(ErrorKind::kUnsupported, "Writing to a table with a column of type fixed ({}) is not supported", field.name);
    RefuseFixed(field.type.fields);
  }
}

}  // namespace

std::unordered_map<std::string_view, Files> MatchDeletes(const Manifests& manifests) {
  std::unordered_map<std::string, Files> by_scope;  // A data file's path, a partition's key, or nothing for all.
  ForEachFile(manifests, /*of_deletes=*/true, [&](const DataFile& file) {
    const bool is_for_all =
        file.content == Content::kEqualityDeletes && std::ranges::all_of(*file.spec, [](const PartitionField& field) {
          return field.transform.kind == Transform::Kind::kVoid;
        });
    by_scope[file.IsSharedDeletes() && !is_for_all ? file.PartitionKey() : file.deletes_from].push_back(&file);
  });
  std::unordered_map<std::string_view, Files> deletes;
  if (by_scope.empty()) return deletes;
  ForEachFile(manifests, /*of_deletes=*/false, [&](const DataFile& data) {
    for (const std::string& scope : {data.path, data.PartitionKey(), std::string()}) {
      std::ranges::copy_if(by_scope[scope], std::back_inserter(deletes[data.path]),
                           [&](const DataFile* each) { return Applies(*each, data); });
    }
  });
  return deletes;
}

bool HasTotals(const Snapshot& snapshot) {
  return std::ranges::all_of(kTotals, [&](const char* total) { return snapshot.summary.contains(total); });
}

void SetTotals(const Manifests& manifests, Snapshot& snapshot) {
  std::array<std::int64_t, kTotals.size()> totals{};
  auto& [rows, deleted, data_files, delete_files, bytes] = totals;
  for (const auto& manifest : manifests) {
    for (const DataFile& file : manifest->files()) {
      if (file.content != Content::kEqualityDeletes) (file.IsDeletes() ? deleted : rows) += file.rows;
      ++(file.IsDeletes() ? delete_files : data_files);
      bytes += file.bytes;
    }
  }
  for (std::size_t i = 0; i < totals.size(); ++i) snapshot.summary[kTotals.at(i)] = std::to_string(totals.at(i));
}

void CheckWritable(const Table& table, const FileChanges& changes) {
  const TableMetadata& metadata = table.metadata();
  if (metadata.original && metadata.original->at("format-version") == 1)
    Fail(ErrorKind::kUnsupported, "Writing to a table of Iceberg format version 1 is not supported; upgrade it to 2");
  if (!changes.added.empty()) RefuseFixed(metadata.schema.columns);
  if (changes.removed.empty() && !changes.packs_manifests && std::ranges::none_of(changes.added, &DataFile::IsDeletes))
    return;
  for (const bool of_deletes : {false, true}) {
    ForEachFile(table.manifests(), of_deletes, [&](const DataFile& file) {
      if (!file.IsSharedDeletes() && file.spec_id == metadata.spec_id) return;
      Fail(ErrorKind::kUnsupported,
           "Rows can only be added to a table that has {}; have its own engine rewrite its files",
           file.IsSharedDeletes() ? "equality deletes, or delete files for several data files"
                                  : "files of an earlier partition spec");
    });
  }
}

}  // namespace mirrorlake::iceberg

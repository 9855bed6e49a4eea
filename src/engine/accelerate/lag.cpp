#include "engine/accelerate/lag.h"

#include "base/text.h"

namespace mirrorlake::engine {
namespace {

string PropertyFor(const string& data_version) { return string(iceberg::kInputPrefix) + data_version; }

bool HasAllFiles(const iceberg::Delta& delta) {
  std::error_code unknown;
  return std::ranges::all_of(delta.FilesNeeded(), [&](const Path& file) {
    return IsRemote(file.native()) || std::filesystem::exists(file, unknown);
  });
}

}  // namespace

bool Lag::Explains(const catalog::Materialization& stored, Anchor& anchor) {
  const auto was_read = [&](const std::pair<string, const ScanTarget*>& table) {
    const auto version = stored.inputs.find(table.first);
    return version != stored.inputs.end() &&
           version->second.starts_with(table.second->table->iceberg().metadata().uuid);
  };
  return !stored.shape.empty() && std::ranges::all_of(anchor.tables(), was_read) && anchor.Shape() == stored.shape;
}

Lag::Lag(OpenLake& lake, const Anchor& anchor, const catalog::Materialization& stored, const LakeTable& table) {
  for (const auto& [key, scan] : anchor.tables()) {
    const iceberg::Table& now = scan->table->iceberg();
    const string& version = stored.inputs.at(key);
    if (version == now.data_version()) continue;
    changed_ms_[key] = now.ChangedAfter(version).value_or(0);
  }
  const iceberg::Properties& properties = table.iceberg().metadata().properties;
  const std::vector<algebra::Source>& sources = anchor.block().sources;
  for (const algebra::Source& source : sources) {
    const SourceHandle& handle = SourceHandle::Of(source);
    if (changes_.contains(source.identity)) continue;
    ForEachScan(*handle.op, [&](const ScanTarget& scan) {
      const string key = scan.KeyFrom(anchor.home());
      // A compaction may have sorted a table anew, which can change what a subquery picks.
      const bool may_be_reordered =
          scan.table->iceberg().metadata().HasLayout() && source.IsSubquery() && !source.is_repeatable();
      if (!changed_ms_.contains(key) && !may_be_reordered) return;
      if (source.IsSubquery()) {
        changed_ms_.try_emplace(key, 0);
        changes_[source.identity].obstacle = std::format("{}, which it reads in a subquery, has changed", scan.name);
        return;
      }
      const auto base = properties.find(PropertyFor(stored.inputs.at(key)));
      changes_[source.identity] =
          ChangeOf(lake, scan, base != properties.end() ? &base->second : nullptr, sources.size() > 1);
    });
  }
}

rewrite::Change Lag::ChangeOf(OpenLake& lake, const ScanTarget& now, const string* base_file, bool is_joined) {
  rewrite::Change change{.obstacle = std::format("the files that tell how {} has changed are gone", now.name)};
  if (const SourceRows* source_rows = now.table->source_rows()) {
    const SourceRows::Growth growth = source_rows->GrowthSince(base_file != nullptr ? *base_file : "lost");
    if (!growth.obstacle.empty())
      return {.obstacle = std::format("{} cannot be followed: {}", now.name, growth.obstacle)};
    summaries_.push_back(now.name + " has new files");
    change = {.delta = RowsOf(now, growth.added), .before = RowsOf(now, growth.before)};
    change.delta.source.is_delta = true;
    return change;
  }
  try {
    if (base_file == nullptr) return change;
    const TablePtr base = lake.Table(*base_file);
    change.had_no_nulls = [base](uint64_t key) { return base->HasNoNulls(static_cast<FieldId>(key)); };
    const iceberg::Delta delta = iceberg::Delta::Between(base->version(), now.table->version());
    if (!delta.IsWorthKeeping()) {
      change.obstacle = std::format("too much of {} has changed", now.name);
    } else if (HasAllFiles(delta)) {
      summaries_.push_back(std::format("{} {}", now.name, delta.lost_rows() == 0 ? "has new rows" : "has changed"));
      change.delta = RowsOf(now, delta);
      if (is_joined) change.before = RowsOf(now, delta.Undone());
      change.delta.source.is_delta = true;
      change.obstacle.clear();
    }
  } catch (const Error& error) {
    change.obstacle += std::format(" ({})", error.what());
  }
  return change;
}

rewrite::SignedRows Lag::RowsOf(const ScanTarget& table, iceberg::Delta delta) {
  ScanTarget& target = targets_.emplace_back(table);
  target.entry = nullptr;
  target.delta = std::make_shared<const iceberg::Delta>(std::move(delta));
  return {{.identity = target.DeltaIdentity(),
           .name = table.name,
           .handle = &handles_.emplace_back(SourceHandle{.target = &target})},
          target.delta->lost_rows() > 0};
}

rewrite::SignedRows Lag::RowsOf(const ScanTarget& table, TablePtr stand_in) {
  ScanTarget& target = targets_.emplace_back(table);
  target.entry = nullptr;
  target.table = std::move(stand_in);
  return {{.identity = DigestOf(target.table->iceberg().data_version(), "a part"),
           .name = table.name,
           .handle = &handles_.emplace_back(SourceHandle{.target = &target})}};
}

string Lag::Summary() const { return Join(summaries_, ", "); }

iceberg::Properties InputProperties(const OpenLake& lake, const Anchor& anchor) {
  iceberg::Properties properties;
  for (const auto& [key, scan] : anchor.tables()) {
    const iceberg::Table& table = scan->table->iceberg();
    const SourceRows* source_rows = scan->table->source_rows();
    properties[PropertyFor(table.data_version())] = source_rows != nullptr ? source_rows->Mark() : lake.NameOf(table);
  }
  return properties;
}

}  // namespace mirrorlake::engine

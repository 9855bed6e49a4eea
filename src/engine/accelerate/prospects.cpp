#include "engine/accelerate/prospects.h"

#include "engine/catalog/lake_transaction.h"

namespace mirrorlake::engine {
namespace {

/// What a session has worked out about one reference's reflections.
struct Knowledge {
  void Update(const catalog::State& state, uint64_t generation) {
    const catalog::Reference& reference = state.reference;
    const std::tuple now(reference.commit, reference.reflections_version, generation);
    if (std::exchange(opened_for, now) != now) opened.clear();
    if (std::exchange(indexed_version, reference.reflections_version) == reference.reflections_version) return;
    by_table.clear();
    const std::vector<catalog::Reflection>& all = *state.reflections;
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (const auto& [key, version] : all[i].materialization.inputs)
        by_table[key].emplace_back(all[i].materialization.rows, i);
    }
    for (auto& [key, sized] : by_table) std::ranges::sort(sized);
  }

  /// The size and the position of each reflection that reads a table.
  std::map<string, std::vector<std::pair<int64_t, std::size_t>>> by_table;
  int64_t indexed_version = -1;
  /// Binding an anchor costs as much as binding a query, so they are kept while nothing that they read changes.
  std::map<string, Opened> opened;
  std::tuple<catalog::ObjectId, int64_t, uint64_t> opened_for;
};

/// About the reference in use.
Knowledge& KnowledgeOf(ClientContext& context) {
  constexpr std::size_t kReferencesKept = 64;
  struct ByReference final : ClientContextState, std::map<string, Knowledge> {};
  std::map<string, Knowledge>& known = *context.registered_state->GetOrCreate<ByReference>("mirrorlake_reflections");
  const string& reference = SessionState::Of(context).reference;
  if (known.size() >= kReferencesKept && !known.contains(reference)) known.clear();
  return known[reference];
}

bool IsBehind(const catalog::Reflection& reflection, const std::map<string, string>& tables) {
  return std::ranges::any_of(reflection.materialization.inputs, [&](const auto& input) {
    const auto read = tables.find(input.first);
    return read != tables.end() && read->second != input.second;
  });
}

/// What rules a reflection out without binding it, if anything does.
const char* QuickObjection(const catalog::Reflection& reflection, bool is_behind) {
  if (!reflection.enabled) return "it is disabled";
  if (reflection.materialization.id.empty()) return kNotBuilt;
  if (!is_behind || !reflection.materialization.shape.empty()) return nullptr;
  return reflection.definition.kind == catalog::ReflectionKind::kExternal
             ? "it is out of sync: a table under its view has changed; refresh it"
             : "it is stale: a table has changed since it was built; refresh it";
}

}  // namespace

bool Prospect::MayCover(const Digest& source, const rewrite::ColumnBits& needed) const {
  const catalog::Signature& signature = reflection_->materialization.signature;
  return (is_behind_ || signature.fact_identity == source) &&
         rewrite::ColumnBits{signature.columns, signature.columns_per_row}.Covers(needed);
}

const rewrite::Materialized* Prospect::Open() {
  if (!std::exchange(is_opened_, true)) {
    std::map<string, Opened>& known = KnowledgeOf(*context_).opened;
    auto entry = known.find(reflection_->id);
    if (entry == known.end() || entry->second.is_transient)
      entry = known.insert_or_assign(reflection_->id, OpenReflection(*context_, *reflection_)).first;
    usable_ = entry->second.usable;
    verdict.Raise(rewrite::Outcome::kConsidered, entry->second.reason);
    const auto staleness =
        usable_ && may_be_stale ? AcceptedStaleness(*context_, *reflection_, *usable_) : std::nullopt;
    accepts_lag = staleness.has_value();
    has_layout = !reflection_->definition.layout.KeepsRowOrder();
    staleness_ms_ = staleness.value_or(0);
  }
  return usable_ ? &usable_->materialized : nullptr;
}

std::vector<Prospect> FindProspects(ClientContext& context, const LogicalOperator& plan) {
  LakeTransaction& transaction = LakeTransaction::Of(context);
  const catalog::State& state = transaction.StateOf(transaction.InUse());
  if (state.reflections->empty()) return {};
  std::map<string, string> tables;
  ForEachScan(plan, [&, &home = SessionState::Of(context).reference](const ScanTarget& scan) {
    tables[scan.KeyFrom(home)] = scan.table->iceberg().data_version();
  });
  Knowledge& knowledge = KnowledgeOf(context);
  knowledge.Update(state,
                   SessionState::Of(context).generation + LakeTransaction::Of(context).lake().settings_version());
  std::vector<std::pair<int64_t, std::size_t>> found;
  for (const auto& [key, version] : tables) {
    const auto readers = knowledge.by_table.find(key);
    if (readers == knowledge.by_table.end()) continue;
    std::vector<std::pair<int64_t, std::size_t>> both;
    std::ranges::set_union(found, readers->second, std::back_inserter(both));
    found = std::move(both);
  }
  std::vector<Prospect> prospects;
  prospects.reserve(found.size());
  for (const auto& [rows, position] : found) {
    const catalog::Reflection& reflection = (*state.reflections)[position];
    const bool is_behind = IsBehind(reflection, tables);
    Prospect& prospect = prospects.emplace_back(context, reflection);
    prospect.RuleOut(QuickObjection(reflection, is_behind));
    if (is_behind) prospect.MarkBehind();
    const std::optional<int64_t> expiry = catalog::Governance(reflection, *state.policies).ExpiresAt();
    if (expiry && *expiry <= transaction.lake().Now()) prospect.RuleOut("it has expired; refresh it");
  }
  return prospects;
}

}  // namespace mirrorlake::engine

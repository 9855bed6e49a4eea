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

/// What rules a reflection out without binding it, if anything does.
const char* QuickObjection(const catalog::Reflection& reflection, const std::map<string, string>& tables) {
  if (!reflection.enabled) return "it is disabled";
  for (const auto& [key, version] : reflection.materialization.inputs) {
    const auto read = tables.find(key);
    if (read == tables.end() || read->second == version) continue;
    const bool is_external = reflection.definition.kind == catalog::ReflectionKind::kExternal;
    return is_external ? "it is out of sync: a table under its view has changed; refresh it"
                       : "it is stale: a table has changed since it was built; refresh it";
  }
  return nullptr;
}

}  // namespace

bool Prospect::MayCover(const Digest& source, const rewrite::ColumnBits& needed) const {
  const catalog::Signature& signature = reflection_->materialization.signature;
  return signature.fact_identity == source &&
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
  }
  return usable_ ? &usable_->materialized : nullptr;
}

std::vector<Prospect> FindProspects(ClientContext& context, const std::map<string, string>& tables) {
  LakeTransaction& transaction = LakeTransaction::Of(context);
  const catalog::State& state = transaction.StateOf(transaction.InUse());
  if (state.reflections->empty()) return {};
  Knowledge& knowledge = KnowledgeOf(context);
  knowledge.Update(state, SessionState::Of(context).generation);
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
    prospects.emplace_back(context, reflection).RuleOut(QuickObjection(reflection, tables));
  }
  return prospects;
}

}  // namespace mirrorlake::engine

#include "lake/reflection_listing.h"

#include "lake/refresher.h"

namespace mirrorlake {

std::string ListedReflection::Status() const {
  if (!enabled) return "DISABLED";
  if (!invalidity.empty()) return "INVALID";
  const std::string& refresh = refresh_status;
  if (refresh == "GIVEN_UP") return "FAILED";
  if (refresh == "PENDING" || refresh == "RUNNING") return is_available ? "CAN_ACCELERATE" : "REFRESHING";
  if (is_available) return failures > 0 ? "CAN_ACCELERATE_WITH_FAILURES" : "CAN_ACCELERATE";
  if (definition.kind == catalog::ReflectionKind::kExternal) return "OUT_OF_SYNC";
  return refresh == "MANUAL" ? "CANNOT_ACCELERATE_MANUAL" : "CANNOT_ACCELERATE_SCHEDULED";
}

namespace lake {
namespace {

using catalog::Reflection;
using engine::SystemView;

std::string RefreshStatusOf(const SystemView& view, const catalog::State& state, const Reflection& reflection) {
  const catalog::Governance governance(reflection, *state.policies);
  Pins& pins = view.catalog.pins();
  if (pins.IsTurnTaken(TurnToBuild(state.reference.name, reflection))) return "RUNNING";
  if (governance.HasGivenUp()) return "GIVEN_UP";
  if (reflection.is_requested || WaitsForAnother(pins, state, reflection)) return "PENDING";
  if (governance.Trigger() == catalog::RefreshRule::Kind::kNever) return "MANUAL";
  return governance.Trigger() == catalog::RefreshRule::Kind::kOnChange ? "ON_DATA_CHANGES" : "SCHEDULED";
}

ListedReflection Examine(const SystemView& view, const catalog::State& state, const Reflection& reflection,
                         catalog::ContentPtr dataset) {
  const engine::ReflectionHealth health = view.health_of(state, reflection);
  ListedReflection listed{reflection,
                          std::move(dataset),
                          state.reference.name,
                          state.contents.Find(reflection.definition.target_key),
                          health.freshness.is_fresh,
                          health.invalidity};
  const catalog::Governance governance(reflection, *state.policies);
  listed.refresh_status = RefreshStatusOf(view, state, reflection);
  listed.expires_ms = governance.ExpiresAt();
  if (const auto due = governance.DueAt(health.freshness)) listed.due_ms = std::max(*due, view.now_ms);
  listed.is_available =
      reflection.enabled && health.can_answer && !(listed.expires_ms && listed.expires_ms <= view.now_ms);
  return listed;
}

}  // namespace

std::vector<ListedReflection> ListReflections(
    const SystemView& view, const catalog::ReflectionUses& uses,
    const std::function<bool(const std::string&, const Reflection&)>& is_wanted) {
  std::vector<ListedReflection> listed;
  for (const std::string& reference : view.catalog.store().ReferencesWithReflections(std::nullopt)) {
    const catalog::State* state = view.state_of(reference);
    if (state == nullptr && !catalog::IsSourceReference(reference)) continue;
    for (const Reflection& each :
         state != nullptr ? *state->reflections : view.catalog.store().GetReflections(reference)) {
      if (is_wanted && !is_wanted(reference, each)) continue;
      if (state == nullptr) {
        listed.push_back({each, catalog::SupposedContent(each.dataset_key), reference});
        listed.back().refresh_status = "UNREACHABLE";
      } else if (catalog::ContentPtr dataset = state->contents.Find(each.dataset_key, each.dataset_id)) {
        listed.push_back(Examine(view, *state, each, std::move(dataset)));
      }
    }
  }
  for (ListedReflection& each : listed) {
    if (uses.contains(each.id)) each.use = uses.at(each.id);
  }
  return listed;
}

}  // namespace lake
}  // namespace mirrorlake

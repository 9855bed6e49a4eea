#include "engine/expression/value_settings.h"

namespace mirrorlake::engine {
namespace {

constexpr std::array kZoneSettings = {"TimeZone", "Calendar"};

string SettingOf(ClientContext& context, const char* name) {
  Value value;
  context.TryGetCurrentSetting(name, value);
  return value.ToString();
}

}  // namespace

void AddValueSettings(ClientContext& context, bool reads_time_zone, Digester& digester) {
  std::vector<const char*> settings = {"ieee_floating_point_ops", "default_collation", "default_order",
                                       "default_null_order"};
  if (reads_time_zone) settings.insert(settings.end(), kZoneSettings.begin(), kZoneSettings.end());
  for (const char* setting : settings) digester.Add(SettingOf(context, setting));
}

Zone ZoneOf(ClientContext& context) {
  Zone zone;
  for (const char* setting : kZoneSettings) zone[setting] = SettingOf(context, setting);
  return zone;
}

InZone::InZone(ClientContext& context, const Zone& zone)
    : settings_(context.config.user_settings, context.config.user_settings) {
  for (const auto& [name, value] : zone) {
    if (ExtensionOption option; DBConfig::GetConfig(context).TryGetExtensionOption(name, option))
      context.config.user_settings.SetUserSetting(option.setting_index.GetIndex(), Value(value));
  }
}

}  // namespace mirrorlake::engine

#include "engine/expression/value_settings.h"

namespace mirrorlake::engine {
namespace {

std::span<const char* const> NamesOf(bool with_time_zone) {
  static constexpr std::array kNames = {"ieee_floating_point_ops", "default_collation", "default_order",
                                        "default_null_order",      "TimeZone",          "Calendar"};
  return std::span(kNames).first(kNames.size() - (with_time_zone ? 0 : 2));
}

}  // namespace

void AddValueSettings(const ValueSettings& settings, bool reads_time_zone, Digester& digester) {
  for (const char* name : NamesOf(reads_time_zone)) digester.Add(settings.contains(name) ? settings.at(name) : "");
}

ValueSettings ValueSettingsOf(ClientContext& context) {
  ValueSettings settings;
  for (const char* name : NamesOf(/*with_time_zone=*/true)) settings[name] = SettingOf(context, name).ToString();
  return settings;
}

UnderSettings::UnderSettings(ClientContext& context, const ValueSettings& settings)
    : own_(context.config.user_settings, context.config.user_settings) {
  AdoptValueSettings(context, settings);
}

void AdoptValueSettings(ClientContext& context, const ValueSettings& settings) {
  for (const auto& [name, text] : settings) {
    const Value now = SettingOf(context, name);
    optional_ptr<const ConfigurationOption> option;
    const optional_idx index = DBConfig::GetConfig(context).TryGetSettingIndex(name, option);
    if (index.IsValid() && now.ToString() != text)
      context.config.user_settings.SetUserSetting(index.GetIndex(), Value(text).DefaultCastAs(now.type()));
  }
}

}  // namespace mirrorlake::engine

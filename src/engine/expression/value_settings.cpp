#include "engine/expression/value_settings.h"

namespace mirrorlake::engine {

void AddValueSettings(ClientContext& context, bool reads_time_zone, Digester& digester) {
  std::vector<const char*> settings = {"ieee_floating_point_ops", "default_collation", "default_order",
                                       "default_null_order"};
  if (reads_time_zone) settings.insert(settings.end(), {"TimeZone", "Calendar"});
  for (const char* setting : settings) {
    Value value;
    context.TryGetCurrentSetting(setting, value);
    digester.Add(value.ToString());
  }
}

}  // namespace mirrorlake::engine

#pragma once

#include <map>

#include "base/digest.h"
#include "base/scoped_value.h"
#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// Adds the settings that choose among implementations of a function without leaving a trace in the plan.
void AddValueSettings(ClientContext& context, bool reads_time_zone, Digester& digester);

/// The values of the settings that only zoned times depend on, by name.
using Zone = std::map<string, string>;
Zone ZoneOf(ClientContext& context);

/// Expressions that are bound while this object lives follow another zone, and keep it afterwards.
class InZone {
 public:
  InZone(ClientContext& context, const Zone& zone);

 private:
  ScopedValue<LocalUserSettings> settings_;
};

}  // namespace mirrorlake::engine

#include "engine/accelerate/settings.h"

#include "base/text.h"
#include "engine/catalog/lake_transaction.h"

namespace mirrorlake::engine {
namespace {

using Names = sql::Hints::Names;

constexpr const char* kUseReflections = "use_reflections";
constexpr const char* kEngine = "engine";
constexpr const char* kConsider = "reflections.planning.consider_reflections";
constexpr const char* kExclude = "reflections.planning.exclude_reflections";
constexpr const char* kChoose = "reflections.planning.choose_reflections";
constexpr const char* kNone = "reflections.planning.no_reflections";
constexpr const char* kCurrentOnly = "reflections.planning.current_iceberg_data_only";

bool Is(const Value& flag, bool truth) { return !flag.IsNull() && BooleanValue::Get(flag) == truth; }

std::optional<Names> NamesIn(const Value& list) {
  if (list.IsNull() || StringValue::Get(list).empty()) return std::nullopt;
  Names names = StringUtil::Split(StringValue::Get(list), ',');
  std::ranges::for_each(names, StringUtil::Trim);
  return names;
}

sql::Hints HintsNow(ClientContext& context) {
  const StatementState& statement = CurrentStatement(context);
  sql::Hints hints = statement.hints.IsEmpty() && statement.first_view
                         ? sql::ParseHints(statement.first_view->definition)
                         : statement.hints;
  if (!hints.consider) hints.consider = NamesIn(SettingOf(context, kConsider));
  if (!hints.exclude) hints.exclude = NamesIn(SettingOf(context, kExclude));
  if (!hints.choose) hints.choose = NamesIn(SettingOf(context, kChoose));
  if (!hints.no_reflections) hints.no_reflections = Is(SettingOf(context, kNone), true);
  if (!hints.current_only) hints.current_only = Is(SettingOf(context, kCurrentOnly), true);
  return hints;
}

bool Lists(const std::optional<Names>& names, const catalog::Reflection& reflection) {
  return names && std::ranges::any_of(*names, [&](const string& name) {
           return name == reflection.id || EqualsIgnoringCase(name, reflection.name);
         });
}

}  // namespace

void RegisterSettings(DBConfig& config) {
  config.AddExtensionOption(kUseReflections, "Whether queries may be answered from reflections", LogicalType::BOOLEAN,
                            Value::BOOLEAN(true));
  const auto check_engine = [](ClientContext& context, SetScope, Value& name) {
    if (name.IsNull() || StringValue::Get(name).empty()) return;
    catalog::Store& store = LakeTransaction::Of(context).lake().catalog().store();
    name = WithDuckErrors([&] { return catalog::EngineNamed(store.GetEngines(), name.ToString()).name; });
  };
  config.AddExtensionOption(kEngine, "The engine that runs queries of the lake's tables", LogicalType::VARCHAR,
                            Value(""), check_engine);
  config.AddExtensionOption(kConsider, "The only reflections to consider", LogicalType::VARCHAR, Value(""));
  config.AddExtensionOption(kExclude, "Reflections never to use", LogicalType::VARCHAR, Value(""));
  config.AddExtensionOption(kChoose, "Reflections to use whenever they match", LogicalType::VARCHAR, Value(""));
  config.AddExtensionOption(kNone, "Use no reflection, unless a hint says to", LogicalType::BOOLEAN,
                            Value::BOOLEAN(false));
  config.AddExtensionOption(kCurrentOnly, "Accept no old data, whatever MAX STALENESS allows", LogicalType::BOOLEAN,
                            Value::BOOLEAN(false));
}

string EngineSetting(ClientContext& context) {
  const Value name = SettingOf(context, kEngine);
  return name.IsNull() ? "" : StringValue::Get(name);
}

void ApplyHints(ClientContext& context, std::vector<Prospect>& prospects) {
  const bool is_off = Is(SettingOf(context, kUseReflections), false);
  const sql::Hints hints = HintsNow(context);
  for (Prospect& prospect : prospects) {
    const catalog::Reflection& reflection = prospect.reflection();
    prospect.is_preferred = Lists(hints.choose, reflection);
    prospect.may_be_stale = hints.current_only != true;
    if (hints.consider && !Lists(hints.consider, reflection))
      prospect.RuleOut("the hint consider_reflections leaves it out");
    if (Lists(hints.exclude, reflection)) prospect.RuleOut("the hint exclude_reflections names it");
    if (hints.no_reflections == true) prospect.RuleOut("the hint no_reflections is on");
    if (is_off) prospect.RuleOut("use_reflections is off");
  }
}

}  // namespace mirrorlake::engine

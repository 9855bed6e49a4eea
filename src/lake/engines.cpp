#include "lake/engines.h"

#include "lake/statement_context.h"
#include "lake/system_columns.h"
#include "spark/connection.h"

namespace mirrorlake::lake {

std::string ManageEngines(catalog::Store& store, const engine::Session& session, const sql::ManageEngine& statement) {
  CheckOutsideTransaction(session, "Engines cannot be changed");
  const catalog::Engine& engine = statement.engine;
  std::string refusal = "There is no engine named " + engine.name;
  if (statement.drops) {
    if (store.DropEngine(engine.name)) return std::format("Engine {} dropped", engine.name);
  } else {
    spark::Endpoint endpoint = spark::Endpoint::At(engine.url);
    endpoint.token = engine.Token();
    spark::Connect(endpoint, [&] { return session.WasInterrupted(); });
    if (store.PutEngine(engine, statement.on_existing == sql::OnExisting::kReplace))
      return std::format("Engine {} created", engine.name);
    refusal = "There already is an engine named " + engine.name;
  }
  if (statement.on_existing == sql::OnExisting::kFail) throw Error(ErrorKind::kInvalid, refusal);
  return refusal;
}

SystemTable EnginesTable() {
  using enum SystemTable::Type;
  using catalog::Engine;
  const auto list = [](const SystemView& view) {
    std::vector<Engine> engines = view.catalog.store().GetEngines();
    for (Engine& each : engines) {
      if (view.user.role != catalog::Role::kAdmin) each.url.clear();
    }
    return engines;
  };
  return TableOf<Engine>("engines", list, {{"engine_name", kText, &Engine::name}, {"url", kText, &Engine::url}});
}

}  // namespace mirrorlake::lake

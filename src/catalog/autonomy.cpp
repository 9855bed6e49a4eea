#include "catalog/autonomy.h"

namespace mirrorlake::catalog {

Schema Autonomy::Tables() {
  return {.name = "autonomy", .tables = R"sql(
    CREATE TABLE setting (id INTEGER PRIMARY KEY, is_on INTEGER, budget_bytes INTEGER, window_ms INTEGER,
                          last_round_ms INTEGER);
    CREATE TABLE decisions (position INTEGER PRIMARY KEY, time_ms INTEGER, reference TEXT, reflection TEXT, action TEXT,
                            reason TEXT, shapes TEXT))sql"};
}

Autonomy::Setting Autonomy::Get() {
  if (!database_->Exists()) return {};
  const auto read = [](const Row& row) {
    return Setting{row.Integer(0) != 0, row.IsNull(1) ? std::nullopt : std::optional(row.Integer(1)), row.Integer(2),
                   row.Integer(3)};
  };
  return OnlyOne(database_->Query(read, "SELECT is_on, budget_bytes, window_ms, last_round_ms FROM setting"))
      .value_or(Setting());
}

void Autonomy::Set(const Setting& setting) {
  database_->Change([&](Sql& sql) {
    sql.Execute("DELETE FROM setting");
    sql.Execute("INSERT INTO setting VALUES (1, $1, nullif($2, -1), $3, $4)", setting.is_on ? 1 : 0,
                setting.budget_bytes.value_or(-1), setting.window_ms, setting.last_round_ms);
  });
}

void Autonomy::NoteRound(std::int64_t time_ms) { database_->Execute("UPDATE setting SET last_round_ms = $1", time_ms); }

void Autonomy::Add(const Decision& decision) {
  database_->Change([&](Sql& sql) {
    const std::int64_t position = sql.LastPosition("decisions") + 1;
    sql.Execute("INSERT INTO decisions VALUES ($1, $2, $3, $4, $5, $6, $7)", position, decision.time_ms,
                decision.reference, decision.reflection, decision.action, decision.reason, decision.shapes);
    sql.Execute("DELETE FROM decisions WHERE position <= $1", position - kDecisionsKept);
  });
}

std::vector<Autonomy::Decision> Autonomy::Decisions() {
  if (!database_->Exists()) return {};
  const auto read = [](const Row& row) {
    return Decision{row.Integer(0), row.Text(1), row.Text(2), row.Text(3), row.Text(4), row.Text(5)};
  };
  return database_->Query(
      read, "SELECT time_ms, reference, reflection, action, reason, shapes FROM decisions ORDER BY position");
}

}  // namespace mirrorlake::catalog

#pragma once

#include "catalog/database.h"

namespace mirrorlake::catalog {

/// Whether the lake looks after reflections by itself, and what it has decided so far. Thread-safe.
class Autonomy {
 public:
  static constexpr std::int64_t kUsualWindowMs = std::int64_t{7} * 24 * 60 * 60 * 1000;
  static constexpr int kDecisionsKept = 10'000;

  struct Setting {
    bool is_on = false;
    std::optional<std::int64_t> budget_bytes;
    std::int64_t window_ms = kUsualWindowMs;  ///< How far back jobs count as the workload.
    std::int64_t last_round_ms = 0;
  };

  struct Decision {
    std::int64_t time_ms = 0;
    std::string reference;
    std::string reflection;
    std::string action;
    std::string reason;
    std::string shapes;  ///< The digests of those that the reflection was made for, with spaces between them.
  };

  static Schema Tables();

  explicit Autonomy(std::shared_ptr<Database> database) : database_(std::move(database)) {}

  Setting Get();
  void Set(const Setting& setting);
  void NoteRound(std::int64_t time_ms);
  void Add(const Decision& decision);
  /// Oldest first.
  std::vector<Decision> Decisions();

 private:
  std::shared_ptr<Database> database_;
};

}  // namespace mirrorlake::catalog

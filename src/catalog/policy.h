#pragma once

#include <set>

#include "catalog/reflection.h"

namespace mirrorlake::catalog {

/// When the reflections of a dataset are refreshed.
struct RefreshRule {
  enum class Kind : std::uint8_t { kUnset, kOnChange, kPeriod, kSchedule, kNever };

  Kind kind = Kind::kUnset;
  std::int64_t period_ms = 0;
  std::string schedule;  ///< See `Cron`.
  /// A reflection whose last refresh is older is not used. Zero for never.
  std::int64_t expiry_ms = 0;
};

/// What has been set for one table or view. Like reflections, policies hang on a reference, outside its commits.
struct Policy {
  std::string dataset_id;
  std::string dataset_key;
  RefreshRule refresh;
  std::optional<std::int64_t> max_staleness_ms;
  std::string engine;  ///< That which builds its reflections. Empty for this process.
};

/// By their datasets' keys.
using Policies = std::map<std::string, Policy>;

/// How a reflection stands to what its definition gives now.
struct Freshness {
  bool is_fresh = false;
  /// The keys of the tables that have changed. If it is not fresh and there are none, something else has.
  std::set<std::string> changed;
};

/// What the policies mean for one reflection. That of its own dataset wins, and without one, each table's counts, or
/// else its source's.
class Governance {
 public:
  Governance(const Reflection& reflection, const Policies& policies) : reflection_(reflection), policies_(policies) {}

  /// From when on it is not used, if ever.
  std::optional<std::int64_t> ExpiresAt() const;
  /// For how long queries may overlook that a table has changed.
  std::int64_t StalenessAllowed(const std::string& table_key) const;
  /// When it is to be refreshed unasked, if nothing else changes.
  std::optional<std::int64_t> DueAt(const Freshness& freshness) const;
  /// That of its rules which refreshes it most readily.
  RefreshRule::Kind Trigger() const;
  /// Too many refreshes in a row have failed.
  bool HasGivenUp() const;

 private:
  /// The weightiest first.
  std::vector<const Policy*> PoliciesFor(const std::string& table_key) const;
  RefreshRule RuleFor(const std::string& table_key) const;
  std::optional<std::int64_t> DueBy(const RefreshRule& rule, bool has_changed) const;

  const Reflection& reflection_;
  const Policies& policies_;
};

}  // namespace mirrorlake::catalog

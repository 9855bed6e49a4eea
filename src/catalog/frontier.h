#pragma once

#include <algorithm>

#include "catalog/history.h"

namespace mirrorlake::catalog {

/// Commits to be visited, each after all its children, with a note on each.
template <class Note>
class Frontier {
 public:
  struct Item : LogEntry {
    Note note{};
  };

  explicit Frontier(Catalog& catalog) : catalog_(catalog) {}

  Note& At(const ObjectId& id) {
    Commit commit = catalog_.GetCommit(id);
    const std::pair key(commit.time_us, id);
    return items_.try_emplace(key, Item{{id, std::move(commit)}}).first->second.note;
  }

  /// A commit is always later than its parents.
  Item TakeLatest() { return std::move(items_.extract(std::prev(items_.end())).mapped()); }
  bool IsEmpty() const { return items_.empty(); }
  bool Any(const auto& test) const {
    return std::ranges::any_of(items_, [&](const auto& item) { return test(item.second.note); });
  }

 private:
  Catalog& catalog_;
  std::map<std::pair<std::int64_t, ObjectId>, Item> items_;
};

}  // namespace mirrorlake::catalog

#include "catalog/retention.h"

#include <algorithm>

#include "catalog/frontier.h"

namespace mirrorlake::catalog {
namespace {

/// The heads from which a commit can be reached. Commits in a line share one.
using Heads = std::shared_ptr<const std::set<ObjectId>>;

Heads Only(const ObjectId& head) { return std::make_shared<std::set<ObjectId>>(std::set{head}); }

struct Reach {
  Heads heads;
  std::size_t most_through_one_child = 0;
  std::int64_t commits_wanted = 0;  ///< Counting this one.
  bool is_recent = false;

  void Add(const Heads& more) {
    if (!heads || heads == more || std::ranges::includes(*more, *heads)) {
      heads = more;
      return;
    }
    auto both = std::make_shared<std::set<ObjectId>>(*heads);
    both->insert(more->begin(), more->end());
    heads = std::move(both);
  }
};

}  // namespace

std::set<ObjectId> CommitsToRetain(Catalog& catalog, const Retention& retention) {
  Frontier<Reach> frontier(catalog);
  for (const Reference& reference : catalog.store().ListReferences()) {
    Reach& reach = frontier.At(reference.commit);
    reach.heads = Only(reference.commit);
    reach.commits_wanted =
        std::max(reach.commits_wanted, reference.kind == ReferenceKind::kBranch ? retention.last_commits : 1);
  }
  std::set<ObjectId> retained;
  while (!frontier.IsEmpty()) {
    auto item = frontier.TakeLatest();
    Reach& reach = item.note;
    // Only where heads meet that meet in none of its children can a commit be the base of a merge.
    const bool is_junction = reach.heads->size() > reach.most_through_one_child;
    if (is_junction || reach.is_recent || reach.commits_wanted > 0) retained.insert(item.id);
    // Several bases are themselves merged, from a base of their own.
    if (is_junction) reach.Add(Only(item.id));
    for (const ObjectId& id : item.commit.parents) {
      Reach& parent = frontier.At(id);
      parent.Add(reach.heads);
      parent.most_through_one_child = std::max(parent.most_through_one_child, reach.heads->size());
      parent.is_recent |= item.commit.time_us >= retention.since_us;
      if (id == item.commit.parents.front())
        parent.commits_wanted = std::max(parent.commits_wanted, reach.commits_wanted - 1);
    }
  }
  return retained;
}

}  // namespace mirrorlake::catalog

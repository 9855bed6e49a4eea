#include "catalog/catalog.h"

#include "base/error.h"
#include "base/ids.h"

namespace mirrorlake::catalog {

Changes State::All() const {
  Changes contents;
  trees_.CollectAll(tree_, contents);
  return contents;
}

Catalog::Catalog(std::unique_ptr<Store> store) : store_(std::move(store)), trees_(*store_) {
  if (store_->GetReference(kMainBranch)) return;
  const auto schema =
      std::make_shared<const Content>(Content{.kind = ContentKind::kSchema, .id = NewUuid(), .schema = kMainSchema});
  // If another process creates the branch first, that serves as well.
  TryCommit(State(trees_, {.name = kMainBranch}, {}, nullptr), "Create the lake", {{schema->Key(), schema}});
}

std::shared_ptr<const State> Catalog::Read(const std::string& reference) {
  const std::scoped_lock lock(mutex_);
  const std::optional<Reference> now = store_->GetReference(reference);
  if (!now) Fail(ErrorKind::kInvalid, "The lake has no branch or tag named {}", reference);
  std::shared_ptr<const State>& latest = latest_[reference];
  const bool same_commit = latest && latest->reference_.commit == now->commit;
  const bool same_reflections = latest && latest->reference_.reflections_version == now->reflections_version;
  if (!same_commit || !same_reflections) {
    ObjectId tree = same_commit ? latest->tree_ : Decode<catalog::Commit>(store_->GetObject(now->commit)).tree;
    auto reflections = same_reflections
                           ? latest->reflections_
                           : std::make_shared<const std::vector<Reflection>>(store_->GetReflections(reference));
    latest = std::make_shared<const State>(trees_, *now, std::move(tree), std::move(reflections));
  }
  return latest;
}

bool Catalog::TryCommit(const State& head, const std::string& message, const Changes& changes) {
  ReferenceUpdate update{.name = head.reference_.name, .expected = head.reference_.commit};
  catalog::Commit commit{
      .tree = trees_.Apply(head.tree_, changes, update.objects), .time_ms = NowMillis(), .message = message};
  if (!update.expected.empty()) commit.parents.push_back(update.expected);
  update.commit = AddObject(Encode(commit), update.objects);
  for (const auto& [key, content] : changes) {
    const ContentPtr before = head.Find(key);
    if (before && (!content || content->id != before->id)) update.dropped_datasets.push_back(before->id);
  }
  return store_->CompareAndSwap(update);
}

void Catalog::Commit(const std::string& branch, const std::string& message,
                     const std::function<Changes(const State& head)>& changes_to) {
  // A round is lost only to a writer who won one, so the writers together always make progress.
  for (bool committed = false; !committed;) {
    const std::shared_ptr<const State> head = Read(branch);
    committed = TryCommit(*head, message, changes_to(*head));
  }
}

}  // namespace mirrorlake::catalog

#include "catalog/catalog.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/ids.h"
#include "base/text.h"
#include "catalog/sources.h"

namespace mirrorlake::catalog {
namespace {

constexpr std::size_t kHashDigits = 32;
constexpr std::size_t kFewestHashDigits = 6;
constexpr std::size_t kLongestName = 255;
constexpr std::size_t kReferencesKnown = 1024;

void CheckName(const std::string& name) {
  if (name.empty() || name.size() > kLongestName ||
      std::ranges::any_of(name, [](unsigned char c) { return c < ' '; })) {
    Fail(ErrorKind::kInvalid, "The name of a branch or tag has 1 to {} bytes, and no control characters", kLongestName);
  }
  if (name.size() == kHashDigits && IsHex(name))
    Fail(ErrorKind::kInvalid, "{} cannot name a branch or tag, as it looks like a commit's hash", name);
}

}  // namespace

void State::CheckWritable() const {
  if (const std::string source = SourceOfReference(reference.name); reference.name == SourceReference(source))
    RefuseWrite(source);
  if (reference.kind == ReferenceKind::kBranch) return;
  Fail(ErrorKind::kInvalid, "Cannot write to {} {}, which is read-only; create a branch from it",
       NameOf(reference.kind), NameInSource(reference.name));
}

Catalog::Catalog(std::unique_ptr<Store> store, Pins& pins, Notes& notes, std::string author)
    : store_(std::move(store)),
      pins_(pins),
      notes_(notes),
      author_(std::move(author)),
      trees_(*store_),
      sources_(std::make_unique<Sources>(*store_, trees_, pins, notes, author_)) {
  if (store_->GetReference(kMainBranch)) return;
  // A damaged lake must not pass for a new one.
  if (!store_->FindCommits("").empty() && !store_->GetReference(kMainBranch))
    Fail(ErrorKind::kCorrupt, "Cannot use {}: it has lost branch main", store_->Name());
  const ContentPtr schema = NewSchema(kMainSchema);
  // If another process creates the branch first, that serves as well.
  TryCommit({.reference = {.name = kMainBranch}, .contents = {trees_, {}}},
            {.changes = {{schema->Key(), schema}}, .message = "Create the lake"});
}

Catalog::~Catalog() = default;

State Catalog::Read(const std::string& name, std::optional<ReferenceKind> kind) {
  if (IsSourceReference(name)) return sources_->Read(name, kind);
  std::optional<State> state = kind == ReferenceKind::kCommit ? std::nullopt : Find(name);
  if (!state) {
    const ObjectId id = CommitStartingWith(name, kind);
    state = Find(id);
    if (!state) state = ReadCommit(id);
    if (!state) Fail(ErrorKind::kInvalid, "Commit {} can no longer be read: VACUUM has expired it", id);
  }
  if (kind && state->reference.kind != kind)
    Fail(ErrorKind::kInvalid, "{} is a {}, not a {}", name, NameOf(state->reference.kind), NameOf(*kind));
  return *std::move(state);
}

ObjectId Catalog::CommitStartingWith(const std::string& digits, std::optional<ReferenceKind> kind) {
  // Unless the statement says COMMIT, a short name such as `facade` is more likely a mistake than a hash.
  const std::size_t fewest = kind == ReferenceKind::kCommit ? kFewestHashDigits : kHashDigits;
  const auto found =
      digits.size() >= fewest && IsHex(digits) ? store_->FindCommits(Lowercase(digits)) : std::map<ObjectId, bool>();
  if (found.size() == 1) return found.begin()->first;
  // It fails on a reference whose name is damaged, which might be the one.
  store_->ListReferences();
  if (kind != ReferenceKind::kCommit)
    Fail(ErrorKind::kInvalid, "The lake has no {} named {}", kind ? NameOf(*kind) : "branch or tag", digits);
  if (found.empty() && digits.size() >= fewest) Fail(ErrorKind::kInvalid, "The lake has no commit {}", digits);
  Fail(ErrorKind::kInvalid, "{} is too short to tell one commit; give more of its hash", digits);
}

/// A vacuum first expires a commit and then looks for its pin, so one of the two always sees the other.
Pin Catalog::PinCommit(const ObjectId& id) {
  Pin pin = pins_.Hold(Pins::KeyOf(id));
  const std::map<ObjectId, bool> found = store_->FindCommits(id);
  return found.contains(id) && found.at(id) ? pin : nullptr;
}

std::optional<State> Catalog::Find(const std::string& name) {
  if (IsSourceReference(name)) return sources_->Find(name);
  const std::scoped_lock lock(mutex_);
  if (known_.size() >= kReferencesKnown) known_.clear();
  Known& known = known_[name];
  // Pins count only if they are taken before the look. Most often the reference is where it was, and these will do.
  Pin epoch_pin = pins_.Hold(known.reference.read_at);
  Pin commit_pin = pins_.Hold(Pins::KeyOf(known.reference.commit));
  std::optional<Reference> now = store_->GetReference(name);
  if (!now) return std::nullopt;
  if (now->commit != known.reference.commit) {
    while (!(commit_pin = PinCommit(now->commit))) {
      const ObjectId expired = std::exchange(now, store_->GetReference(name))->commit;
      if (!now) return std::nullopt;
      if (now->commit == expired)
        Fail(ErrorKind::kCorrupt, "Cannot use {}: it has lost commit {}", store_->Name(), expired);
    }
  }
  Known next = known;
  if (now->commit != known.reference.commit) next.tree = GetCommit(now->commit).tree;
  if (!known.reflections || now->reflections_version != known.reference.reflections_version) {
    next.reflections = std::make_shared<const std::vector<Reflection>>(store_->GetReflections(name));
    next.policies = std::make_shared<const Policies>(store_->GetPolicies(name));
  }
  next.reference = *now;
  known = std::move(next);
  return State{*now,           {trees_, known.tree},  known.reflections,
               known.policies, std::move(commit_pin), pins_.Hold(now->read_at)};
}

std::optional<State> Catalog::ReadCommit(const ObjectId& id) {
  Pin pin = PinCommit(id);
  if (!pin) return std::nullopt;
  return State{.reference = {.name = id, .kind = ReferenceKind::kCommit, .commit = id},
               .contents = ContentsOf(id),
               .reflections = std::make_shared<const std::vector<Reflection>>(),
               .policies = std::make_shared<const Policies>(),
               .commit_pin = std::move(pin)};
}

Commit Catalog::GetCommit(const ObjectId& id) { return Decode<catalog::Commit>(store_->GetObject(id)); }

std::optional<ObjectId> Catalog::TryCommit(const State& head, const Proposal& proposal) {
  ReferenceUpdate update{.name = head.reference.name,
                         .expected = head.reference.commit,
                         .moved_datasets = MovedDatasets(head.contents, head.contents.With(proposal.changes)),
                         .claims = proposal.claims};
  catalog::Commit commit{.tree = trees_.Apply(head.contents.tree(), proposal.changes, update.objects),
                         .time_us = NowMicros(),
                         .author = proposal.author.empty() ? author_ : proposal.author,
                         .message = proposal.message};
  for (const ObjectId& id : {update.expected, proposal.merged}) {
    if (id.empty()) continue;
    commit.parents.push_back(id);
    commit.time_us = std::max(commit.time_us, GetCommit(id).time_us + 1);
  }
  update.commit = AddObject(Encode(commit), update.objects);
  return store_->CompareAndSwap(update) ? std::optional(update.commit) : std::nullopt;
}

ObjectId Catalog::Commit(const std::string& branch,
                         const std::function<std::optional<Proposal>(const State& head)>& propose) {
  // Without turns, a long merge could lose every round to a stream of quick commits.
  const Pin turn = pins_.TakeTurn(branch);
  while (true) {
    const State head = Read(branch);
    head.CheckWritable();
    const std::optional<Proposal> proposal = propose(head);
    if (!proposal) return head.reference.commit;
    if (std::optional<ObjectId> commit = TryCommit(head, *proposal)) return *std::move(commit);
  }
}

bool Catalog::Create(const std::string& name, ReferenceKind kind, const State& at) {
  if (IsSourceReference(at.reference.name)) return sources_->Create(name, kind, at);
  CheckName(name);
  return store_->CompareAndSwap({.name = name, .kind = kind, .commit = at.reference.commit});
}

bool Catalog::Assign(const State& reference, const State& to) {
  const Reference& from = reference.reference;
  if (IsSourceReference(from.name)) return sources_->Assign(reference, to);
  return store_->CompareAndSwap({.name = from.name,
                                 .kind = from.kind,
                                 .expected = from.commit,
                                 .commit = to.reference.commit,
                                 .moved_datasets = MovedDatasets(reference.contents, to.contents)});
}

bool Catalog::Drop(const State& reference) {
  const Reference& dropped = reference.reference;
  if (IsSourceReference(dropped.name)) return sources_->Drop(reference);
  if (dropped.name == kMainBranch) Fail(ErrorKind::kInvalid, "Cannot drop branch main, which every lake has");
  return store_->CompareAndSwap({.name = dropped.name, .kind = dropped.kind, .expected = dropped.commit});
}

State Catalog::ReadWith(const std::string& reference, const Content& dataset) {
  State state = Read(reference);
  if (!state.contents.Find(dataset.Key(), dataset.id))
    Fail(ErrorKind::kConflict, "Another writer dropped or renamed {} meanwhile", dataset.FullName());
  return state;
}

void Catalog::EditReflections(const std::string& reference, const Content& dataset, const ReflectionEdit& edit) {
  while (!store_->EditReflections(ReadWith(reference, dataset).reference, dataset.id, edit)) {
  }
}

void Catalog::EditPolicy(const std::string& reference, const Content& dataset, const PolicyEdit& edit) {
  if (Read(reference).reference.kind == ReferenceKind::kCommit)
    Fail(ErrorKind::kInvalid, "A policy is set on a branch or a tag, not on a commit");
  while (!store_->EditPolicy(ReadWith(reference, dataset).reference, dataset, edit)) {
  }
}

}  // namespace mirrorlake::catalog

#include "catalog/merge.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/three_way.h"
#include "catalog/history.h"

namespace mirrorlake::catalog {
namespace {

/// Stands, in a base that is itself a merge, for a definition on which that merge failed.
constexpr const char* kDisputed = "";

[[noreturn]] void Clash(const char* cause) { throw Error(ErrorKind::kConflict, cause); }

class ContentMerger {
 public:
  ContentMerger(const Contents& base, const Contents& ours, const Contents& theirs, const TableMerger& merge_tables,
                const Resolutions& resolutions)
      : base_(base), ours_(ours), theirs_(theirs), merge_tables_(merge_tables), resolutions_(resolutions) {}

  Merged Run() {
    const Differences by_us = base_.DifferencesTo(ours_);
    for (const auto& [id, by_them] : base_.DifferencesTo(theirs_)) {
      const auto ours = by_us.find(id);
      if (ours == by_us.end()) {
        steps_.push_back(by_them);
      } else if (!IsSame(ours->second.after, by_them.after)) {
        Reconcile(by_them.before, ours->second.after, by_them.after);
      }
    }
    while (!TryToPlace()) {
    }
    KeepSchemas();
    return std::move(merged_);
  }

 private:
  void Reconcile(const ContentPtr& base, const ContentPtr& ours, const ContentPtr& theirs) {
    try {
      steps_.push_back({ours, Combined(base, ours, theirs)});
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConflict) throw;
      if (Resolve({ours, theirs}, error.what()) == Resolution::kOverwrite) steps_.push_back({ours, theirs});
    }
  }

  ContentPtr Combined(const ContentPtr& base, const ContentPtr& ours, const ContentPtr& theirs) const {
    if (!ours || !theirs) Clash("one side dropped it while the other changed it");
    if (ours->kind == ContentKind::kSchema) return ours;
    if (!base || base->definition == kDisputed || ours->definition == kDisputed)
      Clash("the two sides have different versions, and no common one");
    const std::string* name = ThreeWay(base->name, ours->name, theirs->name);
    const std::string* schema = ThreeWay(base->schema, ours->schema, theirs->schema);
    if (name == nullptr || schema == nullptr) Clash("both sides renamed it");
    const std::string* definition = ThreeWay(base->definition, ours->definition, theirs->definition);
    if (definition == nullptr && ours->kind != ContentKind::kTable) Clash("both sides redefined it");
    return std::make_shared<Content>(
        ours->kind, ours->id, *schema, *name,
        definition != nullptr ? *definition : merge_tables_(base->definition, ours->definition, theirs->definition));
  }

  /// One key has one conflict, however many things clash under it.
  Resolution Resolve(const Difference& sides, const std::string& cause) {
    Resolution resolution = resolutions_.usual;
    for (const ContentPtr& side : {sides.after, sides.before}) {
      if (side && resolutions_.by_key.contains(side->Key()))
        resolution = resolutions_.by_key.at(side->Key()).resolution;
    }
    const Content& content = *(sides.before ? sides.before : sides.after);
    const auto known = std::ranges::find(merged_.conflicts, content.Key(), &Conflict::key);
    const Conflict conflict{content.FullName(), cause, resolution, content.Key()};
    if (known == merged_.conflicts.end()) {
      merged_.conflicts.push_back(conflict);
    } else if (resolution == Resolution::kCancel && known->resolution != resolution) {
      *known = conflict;
    }
    return resolution;
  }

  /// False if the steps had to change. That puts a content under another name, where it may clash in turn.
  bool TryToPlace() {
    Changes& changes = merged_.changes = {};
    for (const Difference& step : steps_) {
      if (step.before) changes[step.before->Key()] = nullptr;
    }
    for (const Difference& step : steps_) {
      if (!step.after) continue;
      const std::string key = step.after->Key();
      const ContentPtr occupant = changes.contains(key) ? changes.at(key) : ours_.Find(key);
      if (occupant) {
        Separate(occupant, step.after);
        return false;
      }
      changes[key] = step.after;
    }
    return true;
  }

  /// Of two contents that want one name, the loser takes the name that it has on the winner's side, or else goes.
  void Separate(ContentPtr one, ContentPtr other) {
    if (theirs_.Find(one->Key(), one->id)) std::swap(one, other);
    const bool they_win = Resolve({one, other}, "both sides made something of this name") == Resolution::kOverwrite;
    const ContentPtr loser = they_win ? one : other;
    const ContentPtr there = they_win ? Counterpart(*loser, ours_, theirs_) : Counterpart(*loser, theirs_, ours_);
    auto renamed = there && displaced_.insert(loser->id).second ? std::make_shared<Content>(*loser) : nullptr;
    if (renamed) std::tie(renamed->schema, renamed->name) = std::tie(there->schema, there->name);
    const auto step = std::ranges::find(steps_, loser, &Difference::after);
    (step != steps_.end() ? *step : steps_.emplace_back(loser)).after = std::move(renamed);
  }

  /// Nothing may be left in a schema that one side dropped.
  void KeepSchemas() {
    const auto drops_schema = [](const Difference& step) {
      return !step.after && step.before && step.before->kind == ContentKind::kSchema;
    };
    const Contents after = ours_.With(merged_.changes);
    for (const auto& [key, content] : std::ranges::any_of(steps_, drops_schema) ? after.All() : after.changes()) {
      const std::string schema = content ? KeyOf(ContentKind::kSchema, content->schema, "") : "";
      if (!content || after.Find(schema)) continue;
      const bool we_dropped = !ours_.Find(schema);
      const Resolution resolution = Resolve({content}, "one side dropped its schema while the other wrote to it");
      if (we_dropped == (resolution == Resolution::kOverwrite)) {
        merged_.changes[schema] = (we_dropped ? theirs_ : ours_).Find(schema);
      } else {
        merged_.changes[key] = nullptr;
      }
    }
  }

  const Contents& base_;
  const Contents& ours_;
  const Contents& theirs_;
  const TableMerger& merge_tables_;
  const Resolutions& resolutions_;
  /// What is to become of our contents.
  std::vector<Difference> steps_;
  std::set<std::string> displaced_;
  Merged merged_;
};

/// As in Git, several bases are merged into one that no commit ever had.
Contents CommonContents(Catalog& catalog, const std::vector<ObjectId>& bases, const TableMerger& merge_tables,
                        std::vector<State>& pinned) {
  const auto read = [&](const ObjectId& id) {
    std::optional<State> state = catalog.ReadCommit(id);
    if (!state) Fail(ErrorKind::kInvalid, "Cannot merge: VACUUM has expired commit {}, where the two sides part", id);
    return pinned.emplace_back(*std::move(state)).contents;
  };
  Contents common = read(bases.at(0));
  for (auto next = bases.begin() + 1; next != bases.end(); ++next) {
    const Contents base =
        CommonContents(catalog, MergeBases(catalog, {bases.begin(), next}, *next), merge_tables, pinned);
    const Contents other = read(*next);
    Merged merged = MergeContents(base, common, other, merge_tables);
    for (const auto& [id, sides] : common.DifferencesTo(other)) {
      Content disputed = *(sides.before ? sides.before : sides.after);
      if (std::ranges::count(merged.conflicts, disputed.Key(), &Conflict::key) == 0) continue;
      disputed.definition = kDisputed;
      merged.changes[disputed.Key()] = std::make_shared<Content>(disputed);
    }
    common = common.With(std::move(merged.changes));
  }
  return common;
}

}  // namespace

std::string Merged::Obstacles() const {
  std::vector<std::string> obstacles;
  for (const Conflict& conflict : conflicts) {
    if (conflict.resolution == Resolution::kCancel) obstacles.push_back(conflict.name + ": " + conflict.cause);
  }
  return Join(obstacles, "; ");
}

Merged MergeContents(const Contents& base, const Contents& ours, const Contents& theirs,
                     const TableMerger& merge_tables, const Resolutions& resolutions) {
  return ContentMerger(base, ours, theirs, merge_tables, resolutions).Run();
}

std::optional<Merged> MergeCommits(Catalog& catalog, const State& ours, const State& theirs,
                                   const TableMerger& merge_tables, const Resolutions& resolutions) {
  for (const auto& [key, exception] : resolutions.by_key) {
    if (!ours.contents.Find(key) && !theirs.contents.Find(key))
      Fail(ErrorKind::kInvalid, "EXCEPT names {}, which neither side has", exception.name);
  }
  const std::vector<ObjectId> bases = MergeBases(catalog, {ours.reference.commit}, theirs.reference.commit);
  if (bases.at(0) == theirs.reference.commit) return std::nullopt;
  std::vector<State> pinned;
  return MergeContents(CommonContents(catalog, bases, merge_tables, pinned), ours.contents, theirs.contents,
                       merge_tables, resolutions);
}

}  // namespace mirrorlake::catalog

#include <algorithm>

#include "catalog/history.h"
#include "catalog/retention.h"
#include "catalog/sql_store.h"
#include "catalog/sqlite.h"
#include "support.h"

namespace mirrorlake::catalog {
namespace {

using Commits = std::set<ObjectId>;

/// Random commits and merges on four branches, with the ancestors of each commit kept beside them.
class History : public testing::Test {
 protected:
  static constexpr std::array kBranches = {"main", "a", "b", "c"};

  void SetUp() override {
    ancestors[Head("main")] = {Head("main")};
    for (const char* branch : kBranches) catalog.Create(branch, ReferenceKind::kBranch, catalog.Read("main"));
  }

  ObjectId Head(const std::string& branch) { return catalog.Read(branch).reference.commit; }

  void Step() {
    const std::string branch = dice.Pick(kBranches);
    // An old commit stands for a branch that was made from it, which is how merges come to cross.
    ObjectId merged = dice.Below(2) == 0 ? "" : Head(dice.Pick(kBranches));
    if (!merged.empty() && dice.Below(2) == 0) merged = dice.Pick(Log(catalog, {merged})).id;
    Commits all = ancestors[Head(branch)];
    if (!merged.empty()) all.insert(ancestors[merged].begin(), ancestors[merged].end());
    const ObjectId id = catalog.Commit(branch, [&](const State&) { return Proposal{.merged = merged}; });
    all.insert(id);
    ancestors[id] = std::move(all);
  }

  Commits LatestInCommon(const ObjectId& one, const ObjectId& other) {
    Commits common;
    std::ranges::set_intersection(ancestors[one], ancestors[other], std::inserter(common, common.end()));
    Commits latest = common;
    for (const ObjectId& id : common)
      std::erase_if(latest, [&](const ObjectId& each) { return each != id && ancestors[id].contains(each); });
    return latest;
  }

  TemporaryFolder folder;
  std::unique_ptr<Pins> pins = PinsIn(folder / "pins");
  Notes notes{OpenSqlite(folder / "", Notes::Tables())};
  Catalog catalog{OpenStore(OpenSqlite(folder / "", CatalogSchema())), *pins, notes, "tester"};
  Dice dice{1};
  std::map<ObjectId, Commits> ancestors;
};

TEST_F(History, MergeBasesAreTheLatestCommonCommitsAndAreRetained) {
  int crosswise = 0;
  for (int step = 0; step < 120; ++step) {
    Step();
    const Commits retained = CommitsToRetain(catalog, {.since_us = NowMicros() + kMicrosPerDay});
    const ObjectId ours = Head(dice.Pick(kBranches));
    const ObjectId theirs = Head(dice.Pick(kBranches));
    const std::vector<ObjectId> bases = MergeBases(catalog, {ours}, theirs);
    ASSERT_EQ(Commits(bases.begin(), bases.end()), LatestInCommon(ours, theirs)) << "step " << step;
    ASSERT_TRUE(std::ranges::all_of(bases, [&](const ObjectId& id) { return retained.contains(id); }));
    ASSERT_LE(retained.size(), 10 + (ancestors.size() / 4));
    ASSERT_EQ(Log(catalog, {ours}).size(), ancestors[ours].size());
    crosswise += bases.size() > 1 ? 1 : 0;
  }
  EXPECT_GT(crosswise, 0);
}

TEST_F(History, AnExpiredCommitCannotBeReadButAHeadAlwaysCan) {
  const ObjectId first = Head("main");
  for (const char* branch : kBranches)
    catalog.Commit(branch, [&](const State&) { return Proposal{.message = branch}; });
  const std::int64_t time_us = catalog.GetCommit(Head("main")).time_us;
  EXPECT_EQ(CommitAsOf(catalog, Head("main"), time_us), Head("main"));
  EXPECT_EQ(CommitAsOf(catalog, Head("main"), time_us - 1), first);
  catalog.store().Expire({first, Head("a")});
  EXPECT_TRUE(Fails(ErrorKind::kInvalid, "VACUUM", [&] { catalog.Read(first.substr(0, 8), ReferenceKind::kCommit); }));
  EXPECT_TRUE(catalog.ReadCommit(Head("a")));
}

}  // namespace
}  // namespace mirrorlake::catalog

#include "catalog/catalog.h"

#include <algorithm>
#include <fstream>
#include <thread>

#include "catalog/job_log.h"
#include "catalog/sql_store.h"
#include "catalog/sqlite.h"
#include "support.h"

namespace mirrorlake::catalog {
namespace {

std::string Key(std::string_view name) { return KeyOf(ContentKind::kTable, kMainSchema, name); }

Changes::value_type Put(const std::string& name, const std::string& definition) {
  return {Key(name), std::make_shared<Content>(ContentKind::kTable, "id-" + name, kMainSchema, name, definition)};
}

void Apply(Catalog& catalog, const Changes& changes) {
  catalog.Commit(kMainBranch, [&](const State&) { return Proposal{changes}; });
}

/// Adds one to the number that the table `counter` has as its definition.
Proposal Increment(const State& head) {
  const ContentPtr counter = head.contents.Find(Key("counter"));
  return {{Put("counter", std::to_string(counter ? std::stoi(counter->definition) + 1 : 1))}};
}

class CatalogTest : public testing::Test {
 protected:
  Path File() const { return folder_ / "catalog.db"; }
  Catalog Open() { return {OpenStore(OpenSqlite(File().parent_path(), CatalogSchema())), *pins_, notes_, "tester"}; }

  /// Sets the last byte of a four-byte field in SQLite's file header.
  void PatchHeader(int field, char value) const {
    std::fstream(File(), std::ios::in | std::ios::out | std::ios::binary).seekp(field + 3).put(value);
  }

 private:
  TemporaryFolder folder_;
  std::unique_ptr<Pins> pins_ = PinsIn(folder_ / "pins");
  Notes notes_{OpenSqlite(folder_ / "", Notes::Tables())};
};

TEST_F(CatalogTest, StatesAreImmutableAndCommitsAtomic) {
  Catalog catalog = Open();
  const auto before = catalog.Read(kMainBranch);
  Apply(catalog, {Put("Sales", "v1")});
  EXPECT_EQ(before.contents.Find(Key("sales")), nullptr);
  EXPECT_THROW(catalog.Commit(kMainBranch, [](const State&) -> Proposal { Fail(ErrorKind::kConflict, "no"); }), Error);
  Catalog reopened = Open();
  EXPECT_EQ(reopened.Read(kMainBranch).contents.Find(KeyOf(ContentKind::kView, "MAIN", "SALES"))->definition, "v1");
  EXPECT_TRUE(Fails(ErrorKind::kInvalid, "named dev", [&] { catalog.Read("dev"); }));
}

TEST_F(CatalogTest, TheLoserOfARaceTriesAgainOnTheNewHead) {
  Catalog first = Open();
  // It does not wait for its turn, as a writer would not who found the first one stuck.
  const auto own_pins = PinsIn(File().replace_filename("other-pins"));
  Catalog second(OpenStore(OpenSqlite(File().parent_path(), CatalogSchema())), *own_pins, first.notes(), "tester");
  int rounds = 0;
  first.Commit(kMainBranch, [&](const State& head) {
    if (++rounds == 1) second.Commit(kMainBranch, Increment);
    return Increment(head);
  });
  EXPECT_EQ(rounds, 2);
  EXPECT_EQ(second.Read(kMainBranch).contents.Find(Key("counter"))->definition, "2");
}

TEST_F(CatalogTest, WritersWhoCreateItTogetherLoseNoCommit) {
  std::vector<std::jthread> writers(4);
  for (std::jthread& writer : writers) {
    writer = std::jthread([&] {
      Catalog catalog = Open();
      for (int i = 0; i < 10; ++i) catalog.Commit(kMainBranch, Increment);
    });
  }
  writers.clear();
  Catalog catalog = Open();
  EXPECT_EQ(catalog.Read(kMainBranch).contents.Find(Key("counter"))->definition, "40");
}

TEST_F(CatalogTest, TreesAgreeWithAMap) {
  Catalog catalog = Open();
  Changes model = catalog.Read(kMainBranch).contents.All();
  Dice dice(1);
  for (int round = 0; round < 20; ++round) {
    Changes changes;
    for (int i = 0; i < 100; ++i) changes.insert(Put(std::to_string(dice.Below(600)), std::to_string(round)));
    for (auto& [key, content] : changes) {
      if (dice.Between(0, 19) < round) content = nullptr;
      model[key] = content;
    }
    const Contents before = catalog.Read(kMainBranch).contents;
    Apply(catalog, changes);
    const Contents head = catalog.Read(kMainBranch).contents;
    const auto differs = [&](const auto& change) { return !IsSame(before.Find(change.first), change.second); };
    ASSERT_EQ(before.DifferencesTo(head).size(), std::ranges::count_if(changes, differs));
    std::size_t live = 0;
    for (const auto& [key, content] : model) {
      const ContentPtr found = head.Find(key);
      ASSERT_TRUE(content ? found && *found == *content : !found) << "round " << round;
      live += content ? 1 : 0;
    }
    ASSERT_EQ(head.All().size(), live);
  }
}

TEST_F(CatalogTest, ReflectionsOutliveChangesButNotTheirDataset) {
  Catalog catalog = Open();
  Catalog other = Open();
  Apply(catalog, {Put("t", "v1")});
  EXPECT_TRUE(other.Read(kMainBranch).reflections->empty());
  const ReflectionDefinition definition{.kind = ReflectionKind::kAggregation,
                                        .dimensions = {{.column = "at", .by_day = true}},
                                        .measures = {{.column = "n", .kinds = {MeasureKind::kMax}}},
                                        .layout = {.partition_by = {{"at", iceberg::Transform::Parse("bucket[4]")}}}};
  catalog.EditReflections(kMainBranch, *Put("t", "v1").second, [&](auto& all) {
    all.push_back({.id = "r", .dataset_id = "id-t", .definition = definition});
  });
  EXPECT_EQ(other.Read(kMainBranch).reflections->at(0).definition, definition);
  Apply(catalog, {Put("t", "v2")});
  EXPECT_EQ(other.Read(kMainBranch).reflections->size(), 1);
  Apply(catalog, {{Key("t"), nullptr}});
  EXPECT_TRUE(other.Read(kMainBranch).reflections->empty());
}

TEST_F(CatalogTest, RefusesNewerForeignAndDamagedFiles) {
  constexpr int kUserVersion = 60;
  constexpr int kApplicationId = 68;
  Open();
  PatchHeader(kUserVersion, 99);
  EXPECT_TRUE(Fails(ErrorKind::kUnsupported, "format version 99", [&] { Open(); }));
  PatchHeader(kApplicationId, 0);
  EXPECT_TRUE(Fails(ErrorKind::kInvalid, "another program", [&] { Open(); }));
  PatchHeader(0, 'x');
  EXPECT_TRUE(Fails(ErrorKind::kCorrupt, "catalog.db", [&] { Open(); }));
}

TEST(JobLog, KeepsJobsAcrossProcessesInOrder) {
  const TemporaryFolder folder;
  JobLog(OpenSqlite(folder / "", JobLog::Tables()))
      .Add({.id = "1", .query = "bad \xff byte", .reflections = {"daily"}});
  JobLog log(OpenSqlite(folder / "", JobLog::Tables()));
  log.Add({.id = "2", .query = std::string(2 * JobLog::kQueryBytesKept, 'x')});
  const std::vector<Job> jobs = log.Recent();
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(jobs[0].query, "bad \uFFFD byte");
  EXPECT_EQ(jobs[0].reflections.at(0), "daily");
  EXPECT_EQ(jobs[1].query.size(), JobLog::kQueryBytesKept);
}

TEST(JobLog, FailsOnlyItsReaders) {
  const TemporaryFolder folder;
  JobLog log(OpenSqlite(folder / "missing", JobLog::Tables()));
  log.Add({.id = "1"});
  EXPECT_TRUE(Fails(ErrorKind::kIo, "jobs.db", [&] { log.Recent(); }));
}

}  // namespace
}  // namespace mirrorlake::catalog
